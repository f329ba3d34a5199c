#pragma once

#include "cell/systems/bound_near.hpp"
#include "space/neighbours/lane_groups.hpp"

namespace shardless {

/// One sum for all rows of one table, in lanes.
class SumJob {
 public:
  /// Whether there can be such a job.
  static bool is_possible(const detail::SumRequest& request, const detail::Batch& batch);

  /// The `results` start as zeros, which those of rows that are left out stay.
  SumJob(const detail::SumRequest& request, const detail::Batch& batch, void* results);

  std::size_t slice_count() const { return groups_.slice_count(); }
  /// Threads may run different slices at the same time, each with its own but equal `pairs`.
  void run(std::size_t slice, const void* pairs);
  /// Whether the game's function has thrown. Nothing tells for which entity, so the results are then void.
  bool has_failed() const { return has_failed_; }

 private:
  struct Width {
    detail::LaneKernel kernel;
    std::size_t lanes;
  };
  static Width width_for(const detail::SumRequest& request);

  Width width_;
  LaneGroups groups_;
  void* results_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace shardless
