#pragma once

#include "world/exchange/interconnect.hpp"

#include <algorithm>

namespace shardless::cluster {

/// What goes from all workers to the first, or back, passes along this tree, so that none has many to talk
/// to.
struct ReductionTree {
  static constexpr WorkerIndex branches = 16;

  static WorkerIndex parent_of(WorkerIndex worker) { return (worker - 1) / branches; }
  static bool is_below(WorkerIndex worker, WorkerIndex top) {
    while (worker > top) worker = parent_of(worker);
    return worker == top;
  }

  ReductionTree(WorkerIndex self, WorkerIndex workers)
      : first_child(std::min((self * branches) + 1, workers)),
        end_of_children(std::min(first_child + branches, workers)) {}

  WorkerIndex children() const { return end_of_children - first_child; }

  WorkerIndex first_child;
  WorkerIndex end_of_children;
};

}  // namespace shardless::cluster
