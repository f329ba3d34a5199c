#pragma once

#include "world/tick/worker_state.hpp"

namespace shardless {

/// From the round that has just ended.
void receive_proposals(WorkerState& worker);

/// Applies what all workers proposed at the end of the last tick, and marks the cells that must go.
void apply_proposals(WorkerState& worker);

/// Decides, from this worker's cells alone, what should split, merge or move. Measured time may steer it,
/// since the layout never shows in a result.
class Balancer {
 public:
  explicit Balancer(const WorkerState& worker);

  Proposal propose();

 private:
  void propose_splits(std::span<const double> loads, Proposal& proposal) const;
  void propose_merges(std::span<const double> loads, Proposal& proposal) const;
  void propose_cuts(Proposal& proposal);
  std::vector<double> loads_with_time() const;
  Load measure() const;
  double split_limit() const;

  const WorkerState* worker_;
  int deepest_;
  std::uint64_t proposals_made_ = 0;
  std::uint64_t next_cut_ = 0;
  /// Of all workers, as last heard.
  double total_weight_ = 0;
};

}  // namespace shardless
