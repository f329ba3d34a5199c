#pragma once

#include "inspector/api/client_list.hpp"

namespace shardless::inspector {

/// For a gateway's metrics, and the paths below `gateways/ID`.
std::string gateway_response(gateway::Gateway& gateway, const GatewayStatistics& counts, ClientList& clients,
                             const ApiRequest& request);

/// The gateway that a path asks, if it asks one. Throws `InputError`.
std::optional<replication::GatewayId> gateway_in_path(std::string_view path);

}  // namespace shardless::inspector
