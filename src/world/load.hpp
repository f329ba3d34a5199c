#pragma once

#include "world/site.hpp"

#include <shardless/world/run_options.hpp>

namespace shardless {

/// Counted in entities that systems run for. The others cost next to nothing in a tick, and count only
/// enough to spread their memory over workers.
double load_of(const Site& site);

/// Appends the splits, over as many levels as it takes, after which no part of the site carries more than
/// `share` of its load or can be split again.
void plan_splits(const Site& site, const Partition& partition, double share, int deepest,
                 std::vector<CellKey>& splits);

/// The depth of the narrowest cells that the options allow.
int deepest_allowed(const Plan& plan, const Partition& partition, const RunOptions& options);

/// The depth at which about `cells` cells cover the starting area: the world's bounds or, if it has none,
/// the entities of `root`.
int depth_for_cell_count(const Site& root, const Partition& partition, int cells, int deepest);

}  // namespace shardless
