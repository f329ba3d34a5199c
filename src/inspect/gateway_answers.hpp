#pragma once

#include "gateway/gateway.hpp"
#include "inspect/request.hpp"

namespace shardless::inspect {

/// For a gateway's metrics, and the paths below `gateways/ID`.
std::string gateway_answer(gateway::Gateway& gateway, const Question& question);

/// The gateway that a path asks, if it asks one. Throws `InputError`.
std::optional<gateway::GatewayId> gateway_asked(std::string_view path);

}  // namespace shardless::inspect
