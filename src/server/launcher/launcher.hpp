#pragma once

#include "server/driver/runner.hpp"

namespace shardless::server {

/// Runs this program's command as worker processes, replaces those that die or leave, and returns how their
/// run has ended. Unless the flags name a cluster, they get a NATS server of their own.
cluster::Outcome launch_workers(RunContext& context, std::vector<std::string> command);

}  // namespace shardless::server
