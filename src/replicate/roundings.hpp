#pragma once

#include "replicate/schema.hpp"

#include <shardless/sim/predicted.hpp>

namespace shardless::replicate {

/// One for `Position`, and for each component of the protocol that has a packing in the schema.
std::vector<detail::Rounding> roundings_of(const Protocol& protocol, const WireSchema& schema);

}  // namespace shardless::replicate
