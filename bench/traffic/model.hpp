#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "cluster/wire/reduction_tree.hpp"

namespace bench {

struct ClusterSize {
  unsigned workers;
  /// On each.
  int birds;
};

/// What a worker sends in a tick, on average, if each has a square of the world. docs/internals/cost-model.md
/// explains it.
struct TrafficModel {
  using ReductionTree = shardless::cluster::ReductionTree;

  // All are measured, for one worker and tick.
  double batches = 0;
  /// For each root of a bird, since a border is as long as the root of the area.
  double edge_bytes = 0;
  double corner_bytes = 0;
  double note_bytes = 0;
  double report_bytes = 0;
  /// Orders, the counts of batches, and what ends each message.
  double fixed_bytes = 0;

  /// How many steps it is from a worker to the coordinator.
  static double mean_depth(unsigned workers) {
    double steps = 0;
    for (unsigned worker = 0; worker < workers; ++worker) {
      for (unsigned above = worker; above != 0; above = ReductionTree::parent_of(above)) ++steps;
    }
    return steps / workers;
  }

  double batch_bytes(ClusterSize size) const { return (edge_bytes * std::sqrt(size.birds)) + corner_bytes; }

  /// Each note goes to all, and each report up the tree.
  double other_bytes(ClusterSize size) const {
    return fixed_bytes + (note_bytes * size.workers) + (report_bytes * mean_depth(size.workers));
  }

  /// Each branch of the tree carries an order, a report, and two rounds up and down.
  double messages(ClusterSize size) const { return batches + (6.0 * (size.workers - 1) / size.workers); }

  /// Each bird that leaves the worker is reported to its home, which is any worker. That takes one more batch
  /// unless the first round has one for that worker already.
  double messages_with_homes(ClusterSize size) const {
    constexpr double birds_per_area = 0.5;
    const double leaving = 4 * std::sqrt(size.birds * birds_per_area) / std::numbers::pi;
    return messages(size) + ((size.workers - 1 - (batches / 2)) * (1 - std::exp(-leaving / size.workers)));
  }

  /// A tally from each worker, ghosts from its neighbours, and two rounds and a report from each branch.
  double coordinator_messages(ClusterSize size) const {
    return (size.workers - 1) + (batches / 2) + (3.0 * ReductionTree{0, size.workers}.children());
  }
};

}  // namespace bench
