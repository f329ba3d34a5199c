// The compiled side of `Near`, for one entity at a time.

#include "cell/systems/system_run.hpp"
#include "space/neighbours/nearest.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::detail {
namespace {

struct BorrowedList : SearchResult {
  FoundList list;
};

/// The thread's and not the cell's, so that its memory is still in the cache.
constinit thread_local BorrowedList* last_borrowed = nullptr;

/// There is one for each search that is being read.
[[gnu::noinline]] BorrowedList& find_free_list() {
  thread_local std::vector<std::unique_ptr<BorrowedList>> lists;
  auto free = std::ranges::find_if(lists, [](const auto& list) { return !list->in_use; });
  if (free == lists.end()) free = lists.insert(free, std::make_unique<BorrowedList>());
  return *(last_borrowed = free->get());
}

/// Calls `find(index, searcher, list)`, unless the row has no position.
BorrowedList& search_with(const NearState& state, Row row, const auto& find) {
  // It refuses a thread that runs no system.
  Task::current();
  const BoundNear& near = BoundNear::of(state);
  BorrowedList& borrowed =
      last_borrowed != nullptr && !last_borrowed->in_use ? *last_borrowed : find_free_list();
  borrowed.list.count = 0;
  if (row.batch->start_positions != nullptr) find(near.index(), near.searcher(row), borrowed.list);
  return borrowed;
}

SearchResult& lend(BorrowedList& borrowed) {
  borrowed.found.words = borrowed.list.words;
  borrowed.found.stride = borrowed.list.stride;
  borrowed.found.count = borrowed.list.count;
  borrowed.in_use = true;
  return borrowed;
}

BorrowedList& nearest_to(const NearState& near, Row row, float radius, std::size_t count) {
  return search_with(near, row, [&](const NeighbourIndex& index, const Searcher& searcher, FoundList& list) {
    find_nearest(index, searcher, row.batch->ids[row.index], radius, count, list);
  });
}

}  // namespace

SearchResult& search(const NearState& near, Row row, float radius) {
  return lend(
      search_with(near, row, [&](const NeighbourIndex& index, const Searcher& searcher, FoundList& list) {
        radius < 0 ? find_seen(index, searcher, list) : find_within(index, searcher, radius, list);
      }));
}

SearchResult& search_nearest(const NearState& near, Row row, float radius, std::size_t count) {
  return lend(nearest_to(near, row, radius, count));
}

Neighbour search_nearest(const NearState& near, Row row, float radius) {
  const FoundList& list = nearest_to(near, row, radius, 1).list;
  return list.count != 0 ? list[0] : Neighbour{};
}

Neighbour search_id(const NearState& near, Row row, EntityId id) {
  // It refuses a thread that runs no system.
  Task::current();
  if (row.batch->start_positions == nullptr) return {};
  return find_id(BoundNear::of(near).index(), BoundNear::of(near).searcher(row), id);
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
