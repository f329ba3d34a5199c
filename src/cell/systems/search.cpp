// The compiled side of `Near`.

#include "cell/systems/system_run.hpp"
#include "cell/view_index.hpp"
#include "space/id_lookup.hpp"
#include "space/search_cursor.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::detail {
namespace {

struct BorrowedCursor : SearchResult {
  SearchCursor cursor;
};

/// The thread's and not the cell's, so that its memory is still in the cache.
constinit thread_local BorrowedCursor* last_borrowed = nullptr;

/// There is one for each search that is being read, and some more, so that each view keeps its candidates.
[[gnu::noinline]] BorrowedCursor& borrow_cursor(const NeighbourIndex& index) {
  constexpr std::size_t ample = 4;
  thread_local std::vector<std::unique_ptr<BorrowedCursor>> cursors;
  const auto is_free = [](const auto& borrowed) { return !borrowed->in_use; };
  auto chosen = std::ranges::find_if(cursors, [&](const auto& borrowed) {
    return is_free(borrowed) && borrowed->cursor.has_searched(index);
  });
  if (chosen == cursors.end() && cursors.size() >= ample) chosen = std::ranges::find_if(cursors, is_free);
  if (chosen == cursors.end()) chosen = cursors.insert(chosen, std::make_unique<BorrowedCursor>());
  std::rotate(chosen, chosen + 1, cursors.end());
  return *(last_borrowed = cursors.back().get());
}

}  // namespace

static_assert(sum_lanes <= column_padding);

double reach_of(const NearState& near) { return near.view->view().scale.reach(); }

SearchResult& search(const NearState& near, const Batch& batch, std::uint32_t row, float radius,
                     bool with_ids) {
  // It refuses a thread that runs no system.
  Task::current();
  const NeighbourIndex& index = near.view->index();
  BorrowedCursor& borrowed =
      last_borrowed != nullptr && !last_borrowed->in_use && last_borrowed->cursor.has_searched(index)
          ? *last_borrowed
          : borrow_cursor(index);
  const Kernels& kernels = near.cell->environment.settings.kernels;
  SlotRun found;
  if (batch.start_positions != nullptr)
    found = borrowed.cursor.search(
        index, kernels, {{batch.start_positions + row, batch.ids + row, batch.size - row}, radius, with_ids});
  borrowed.count = found.count;
  borrowed.words = found.columns.words;
  borrowed.stride = found.columns.stride;
  borrowed.simd = kernels.simd;
  borrowed.in_use = true;
  return borrowed;
}

bool is_crowded(const NearState& near, const Batch& batch, std::uint32_t row) {
  // At about this many in a bucket, the two take equally long.
  constexpr std::uint32_t break_even = 48;
  // It refuses a thread that runs no system.
  Task::current();
  return batch.start_positions != nullptr &&
         near.view->index().occupancy(batch.start_positions[row]) > break_even;
}

SearchResult search_id(const NearState& near, const Batch& batch, std::uint32_t row, EntityId id) {
  thread_local IdLookup lookup;
  const SlotRun found = lookup.find(near.view->index(), near.cell->environment.settings.kernels,
                                    {batch.start_positions + row, batch.ids + row, 1}, id);
  SearchResult result;
  result.count = found.count;
  result.words = found.columns.words;
  result.stride = found.columns.stride;
  return result;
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
