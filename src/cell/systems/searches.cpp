// The compiled side of `Near`, for one entity at a time.

#include "base/borrowed.hpp"
#include "cell/systems/system_run.hpp"
#include "space/neighbours/nearest.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::detail {
namespace {

struct SearchMemory : SearchedRows {
  FoundList list;

  void hold(const NearState& near, Row row, float wanted, std::size_t searchers) {
    call = near.call;
    table = row.batch->start_positions;
    radius = wanted;
    first_row = row.index;
    rows = static_cast<std::uint32_t>(searchers);
    served = 0;
    found = {list.words, list.stride, list.count};
  }
};

/// One that has the row, or else one that nobody reads, and that is for this search if any is.
SearchMemory& choose_memory(const NearState& near, Row row, float radius) {
  // One loop can make several searches for each row.
  constexpr std::size_t kept = 4;
  // The thread's and not the cell's, so that they are still in the cache. The latest used comes first.
  thread_local std::vector<std::unique_ptr<SearchMemory>> all;
  auto chosen = std::ranges::find_if(all, [&](const auto& one) { return one->is_for(near, row, radius); });
  if (chosen == all.end() || ((*chosen)->readers != 0 && !(*chosen)->has(row))) {
    const auto oldest =
        std::ranges::find_if(all.rbegin(), all.rend(), [](const auto& one) { return one->readers == 0; });
    chosen = all.size() < kept || oldest == all.rend()
                 ? all.insert(all.end(), std::make_unique<SearchMemory>())
                 : oldest.base() - 1;
    (*chosen)->rows = 0;
  }
  std::rotate(all.begin(), chosen, chosen + 1);
  SearchedRows::latest = all.front().get();
  return *all.front();
}

/// Null if the row has no position, or its space has nothing to find.
const SpaceIndex* space_for(const NearState& near, Row row) {
  // It refuses a thread that runs no system.
  Task::current();
  if (row.batch->start_positions == nullptr) return nullptr;
  return BoundNear::of(near).index().find(space_at(row.batch->start_spaces, row.index));
}

}  // namespace

SearchedRows& search_rows(const NearState& near, Row row, float radius) {
  SearchMemory& memory = choose_memory(near, row, radius);
  if (memory.has(row)) return memory;
  // It grows while most of it is used, which bounds the waste.
  const std::uint32_t last_rows = std::exchange(memory.rows, 0);
  const bool goes_on = last_rows != 0 && 2 * memory.served > row.index - memory.first_row;
  std::size_t served = 1;
  memory.ends.front() = 0;
  if (const SpaceIndex* const space = space_for(near, row)) {
    const Searchers searchers = BoundNear::of(near).searchers(row, goes_on ? 2 * last_rows : 1);
    served = radius < 0 ? find_seen(*space, searchers, memory.list, memory.ends)
                        : find_within(*space, searchers, radius, memory.list, memory.ends);
    // In a crowd, most were read for the rows before.
    if (memory.list.count <= 8 * served) BoundNear::of(near).view().prefetch_values(memory.list);
  }
  memory.hold(near, row, radius, served);
  return memory;
}

SearchResult search_nearest(const NearState& near, Row row, float radius, std::size_t count) {
  const SpaceIndex* const space = space_for(near, row);
  if (space == nullptr) return {};
  // No other search matches this.
  constexpr float own_radius = std::numeric_limits<float>::quiet_NaN();
  SearchMemory& memory = choose_memory(near, row, own_radius);
  find_nearest(*space, BoundNear::of(near).searchers(row, 1), row.batch->ids[row.index], radius, count,
               memory.list);
  memory.ends.front() = memory.list.count;
  memory.hold(near, row, own_radius, 1);
  return memory.lend(row);
}

bool search_nearest(const NearState& near, Row row, float radius, Neighbour& found) {
  const SpaceIndex* const space = space_for(near, row);
  if (space == nullptr) return false;
  const Borrowed<FoundList> list;
  find_nearest(*space, BoundNear::of(near).searchers(row, 1), row.batch->ids[row.index], radius, 1, *list);
  if ((*list).count != 0) found = (*list)[0];
  return (*list).count != 0;
}

bool search_id(const NearState& near, Row row, EntityId id, Neighbour& found) {
  // It refuses a thread that runs no system.
  Task::current();
  if (row.batch->start_positions == nullptr) return false;
  const BoundNear& bound = BoundNear::of(near);
  return find_id(bound.index(),
                 {row.batch->start_positions + row.index, space_at(row.batch->start_spaces, row.index),
                  bound.entry_of(row)},
                 id, found);
}

void refuse_radius(const NearState& near, double radius) {
  const ViewPlan& view = BoundNear::of(near).view().view();
  if (!(radius >= 0)) throw UsageError(fmt::format("{} was asked for a radius of {}", view.name, radius));
  const std::string setting =
      view.reach_from
          ? fmt::format("the reach of {}",
                        BoundNear::of(near).run().cell().plan().components[*view.reach_from].type->name)
          : "WorldOptions::reach";
  throw UsageError(fmt::format("{} was asked for a radius of {}, but {} is {}; raise it or ask for less",
                               view.name, radius, setting, view.reach));
}

void refuse_unsummed_entity() {
  throw UsageError(
      "these sums have none for that entity, since it does not match the query that they were for");
}

}  // namespace shardless::detail
