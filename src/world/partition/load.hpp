#pragma once

#include "world/tick/owned_cell.hpp"

#include <shardless/world/run_options.hpp>

namespace shardless {

/// Counted in entities that systems run for. The others cost next to nothing in a tick, and count only
/// enough to spread their memory over workers.
double load_of(const OwnedCell& cell);

/// The most that a cell should carry, so that moving cells can even out the workers of a cluster.
double movable_load(double total, WorkerIndex workers);

/// Stands for some entities near it.
struct Sample {
  Place place{};
  double load = 0;

  static void describe(auto& field) {
    field("place", &Sample::place);
    field("load", &Sample::load);
  }
};

/// Appends samples of about this load each.
void take_samples(const OwnedCell& cell, double load, std::vector<Sample>& samples);

/// Cuts a cell, over as many levels as it takes, until no part has more than `part_load` or can be split
/// again.
struct Splitter {
  void split(const CellKey& key, std::span<Sample> samples);

  const Partition& partition;
  double part_load;
  int deepest;
  std::vector<CellKey>& splits;
  /// What is left, in Morton order, with its load.
  std::vector<std::pair<CellKey, double>> parts{};
};

/// Appends the splits, over as many levels as it takes, after which no part of the cell carries more than
/// `share` of its load or can be split again.
void plan_splits(const OwnedCell& cell, const Partition& partition, double share, int deepest,
                 std::vector<CellKey>& splits);

/// The depth of the narrowest cells that the options allow.
int deepest_allowed(const Plan& plan, const Partition& partition, const RunOptions& options);

/// The depth at which about `cells` cells cover the starting area: the world's bounds or, if it has none,
/// the entities of `root`.
int depth_for_cell_count(const OwnedCell& root, const Partition& partition, int cells, int deepest);

}  // namespace shardless
