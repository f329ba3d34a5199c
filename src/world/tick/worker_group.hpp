#pragma once

#include "world/tick/worker.hpp"

namespace shardless {

using Workers = std::span<const std::unique_ptr<Worker>>;

/// The workers of one layer that are in this process, with their threads.
class WorkerGroup {
 public:
  WorkerGroup(const Plan& plan, const RunOptions& options, const Placement& placement, int threads);

  Workers workers() const { return workers_; }
  /// `visit(worker, index)`, in parallel.
  void each(FunctionRef<void(Worker& worker, std::size_t index)> visit) const;

  /// Advances every worker's exchange to its end.
  void finish_exchange() const;
  /// For entities that are in no cell yet: hands them out, splits, weighs the cells and spreads those over
  /// the workers.
  void lay_out() const;

  /// Throws the earliest of this tick's failures that stop a world, if there is one in this process.
  void raise_failures(std::uint64_t tick) const;
  TickStatistics statistics() const;
  /// Null unless it is part of a cluster.
  WorkerState* cluster_worker() const {
    return interconnects_.empty() ? &workers_.front()->state() : nullptr;
  }

 private:
  Executor executor_;
  std::vector<std::unique_ptr<Interconnect>> interconnects_;
  std::vector<std::unique_ptr<Worker>> workers_;
};

}  // namespace shardless
