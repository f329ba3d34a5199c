#pragma once

#include "protocol/format/wire_schema.hpp"

#include <shardless/sim/predicted.hpp>

namespace shardless::protocol {

/// One for `Position`, and for each component of the protocol that has a packing in the schema.
std::vector<detail::Rounding> roundings_of(const Protocol& protocol, const WireSchema& schema);

}  // namespace shardless::protocol
