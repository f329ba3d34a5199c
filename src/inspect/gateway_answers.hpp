#pragma once

#include "inspect/client_list.hpp"

namespace shardless::inspect {

/// For a gateway's metrics, and the paths below `gateways/ID`.
std::string gateway_answer(gateway::Gateway& gateway, ClientList& clients, const Question& question);

/// The gateway that a path asks, if it asks one. Throws `InputError`.
std::optional<gateway::GatewayId> gateway_asked(std::string_view path);

}  // namespace shardless::inspect
