// The compiled side of `Near`.

#include "sim/system_run.hpp"
#include "sim/view_index.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

namespace shardless::detail {
namespace {

Task::Lease& free_lease(Task& task) {
  for (const auto& lease : task.leases) {
    if (!lease->in_use) return *lease;
  }
  return *task.leases.emplace_back(std::make_unique<Task::Lease>());
}

}  // namespace

static_assert(sum_lanes <= column_padding);

double reach_of(const NearState& near) { return near.view->view().scale.reach(); }

Found& search(const NearState& near, const Batch& batch, std::uint32_t row, float radius, bool with_ids) {
  Task::Lease& lease = free_lease(Task::current());
  const Kernels& kernels = near.cell->environment.settings.kernels;
  lease.count = batch.start_positions == nullptr
                    ? 0
                    : lease.probe.search(near.view->index(), kernels,
                                         {batch.start_positions[row], batch.ids[row], radius, with_ids});
  lease.words = lease.probe.found().words;
  lease.stride = lease.probe.found().stride;
  lease.simd = kernels.simd;
  lease.in_use = true;
  return lease;
}

void refuse_radius(const NearState& near, double radius) {
  const ViewPlan& view = near.view->view();
  if (!(radius >= 0)) throw UsageError(fmt::format("{} was asked for a radius of {}", view.name, radius));
  const std::string setting =
      view.reach_from
          ? fmt::format("the reach of {}", near.cell->plan().components[*view.reach_from].type->name)
          : "WorldOptions::reach";
  throw UsageError(fmt::format("{} was asked for a radius of {}, but {} is {}; raise it or ask for less",
                               view.name, radius, setting, view.scale.reach()));
}

}  // namespace shardless::detail
