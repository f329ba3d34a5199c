#pragma once

#include "space/domain.hpp"

#include <shardless/sim/layer.hpp>
#include <shardless/sim/world_options.hpp>

#include <string_view>

namespace shardless {

/// Throws `UsageError` for options that make no world.
Domain make_domain(const WorldOptions& world);

/// Throws `UsageError`, naming `setting`, for a reach that the world cannot have.
void check_reach(const Domain& domain, double reach, std::string_view setting);

/// These throw `UsageError` too.
void check_layer(const detail::LayerDefinition& layer, const Domain& domain);
void check_region(const Box& region);

}  // namespace shardless
