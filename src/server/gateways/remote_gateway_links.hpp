#pragma once

#include "cluster/remote_gateway_link.hpp"

namespace shardless::server {

/// For `NodeOptions::gateway_link`: it feeds the gateways straight from each worker, and takes their inputs
/// on the first.
std::function<std::unique_ptr<cluster::RemoteGatewayLink>(const cluster::RemoteGatewayLink::Dependencies&)>
remote_gateway_links(const Game& game);

}  // namespace shardless::server
