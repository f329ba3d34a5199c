#pragma once

#include "app/runner.hpp"

namespace shardless::app {

/// Runs this program's command as worker processes, replaces those that die or leave, and returns how their
/// run has ended. Unless the flags name a cluster, they get a NATS server of their own.
cluster::Outcome launch_workers(Invocation& invocation, std::vector<std::string> command);

}  // namespace shardless::app
