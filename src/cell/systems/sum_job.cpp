#include "cell/systems/sum_job.hpp"

#include "cell/systems/system_run.hpp"

namespace shardless {

bool SumJob::is_possible(const detail::SumRequest& request, const detail::Batch& batch) {
  const BoundNear& near = BoundNear::of(*request.near);
  // The search for faults runs a system many times on a few rows, and must not sum for the whole table each
  // time.
  return batch.start_positions != nullptr && !near.run().cell().exclusions.any() &&
         LaneGroups::can_search(near.index(), request.radius);
}

SumJob::Width SumJob::width_for(const detail::SumRequest& request) {
  const Simd simd = BoundNear::of(*request.near).index().kernels().simd;
  if (simd == Simd::avx512) return {request.kernels->sixteen, 16};
  if (simd == Simd::avx2) return {request.kernels->eight, 8};
  return {request.kernels->four, 4};
}

SumJob::SumJob(const detail::SumRequest& request, const detail::Batch& batch, void* results)
    : width_(width_for(request)),
      groups_(BoundNear::of(*request.near).index(),
              {{batch.start_positions, batch.size},
               batch.start_spaces,
               BoundNear::of(*request.near).view().chunks_of(batch.table)},
              request.radius,
              request.finds_nearest ? LaneGroups::Goal::nearest : LaneGroups::Goal::all_within, width_.lanes),
      results_(results) {}

void SumJob::run(std::size_t slice, const void* pairs) {
  if (has_failed_) return;
  try {
    groups_.each_in_slice(slice, [&](const LaneGroup& group) { width_.kernel(pairs, group, results_); });
  } catch (...) {
    has_failed_ = true;
  }
}

bool detail::sum_rows(const SumRequest& request, const Batch& batch, void* results) {
  // It refuses a thread that runs no system.
  Task::current();
  if (!SumJob::is_possible(request, batch)) return false;
  SumJob job{request, batch, results};
  BoundNear::of(*request.near).run().split(job.slice_count(), [&](std::size_t first, std::size_t last) {
    for (std::size_t slice = first; slice < last; ++slice) job.run(slice, request.pairs);
  });
  return !job.has_failed();
}

}  // namespace shardless
