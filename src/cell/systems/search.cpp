// The compiled side of `Near`.

#include "cell/systems/system_run.hpp"
#include "cell/view_index.hpp"
#include "space/search_cursor.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

namespace shardless::detail {
namespace {

struct BorrowedCursor : Found {
  SearchCursor cursor;
};

/// The thread's and not the cell's, so that its memory is still in the cache.
constinit thread_local BorrowedCursor* last_lease = nullptr;

/// There is one for each search that is being read, and some more, so that each view keeps its candidates.
[[gnu::noinline]] BorrowedCursor& free_lease(const NeighbourIndex& index) {
  constexpr std::size_t ample = 4;
  thread_local std::vector<std::unique_ptr<BorrowedCursor>> leases;
  const auto is_free = [](const auto& lease) { return !lease->in_use; };
  auto chosen = std::ranges::find_if(
      leases, [&](const auto& lease) { return is_free(lease) && lease->cursor.has_searched(index); });
  if (chosen == leases.end() && leases.size() >= ample) chosen = std::ranges::find_if(leases, is_free);
  if (chosen == leases.end()) chosen = leases.insert(chosen, std::make_unique<BorrowedCursor>());
  std::rotate(chosen, chosen + 1, leases.end());
  return *(last_lease = leases.back().get());
}

}  // namespace

static_assert(sum_lanes <= column_padding);

double reach_of(const NearState& near) { return near.view->view().scale.reach(); }

Found& search(const NearState& near, const Batch& batch, std::uint32_t row, float radius, bool with_ids) {
  // It refuses a thread that runs no system.
  Task::current();
  const NeighbourIndex& index = near.view->index();
  BorrowedCursor& lease =
      last_lease != nullptr && !last_lease->in_use && last_lease->cursor.has_searched(index)
          ? *last_lease
          : free_lease(index);
  const Kernels& kernels = near.cell->environment.settings.kernels;
  SlotRun found;
  if (batch.start_positions != nullptr)
    found = lease.cursor.search(
        index, kernels, {{batch.start_positions + row, batch.ids + row, batch.size - row}, radius, with_ids});
  lease.count = found.count;
  lease.words = found.columns.words;
  lease.stride = found.columns.stride;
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
