#pragma once

#include "cluster/node_options.hpp"
#include "node/station.hpp"

namespace shardless::node {

/// Runs a gateway of a cluster on NATS, from one epoch to the next. Returns the outcome once the cluster's
/// run has ended, or nothing if this process was asked to leave. Throws `InputError` if the cluster runs
/// another build.
std::optional<cluster::Outcome> run_outpost(Station& station, const cluster::NodeOptions& options,
                                            net::Broker& broker);

}  // namespace shardless::node
