#pragma once

#include "cluster/node_options.hpp"
#include "server/gateways/gateway_runner.hpp"

namespace shardless::server {

/// Runs a gateway of a cluster on NATS, from one epoch to the next. Returns the outcome once the cluster's
/// run has ended, or nothing if this process was asked to leave. Throws `InputError` if the cluster runs
/// another build.
std::optional<cluster::Outcome> run_gateway_process(GatewayRunner& runner,
                                                    const cluster::NodeOptions& options,
                                                    nats::Broker& broker);

}  // namespace shardless::server
