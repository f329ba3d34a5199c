// The compiled side of `Near`, for one entity at a time.

#include "base/borrowed.hpp"
#include "cell/systems/system_run.hpp"
#include "space/neighbours/nearest.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::detail {
namespace {

/// What one search has found for some rows in a row. A loop that asks for each is served several at a time.
struct SearchedRows {
  /// Zero unless further rows may be served from it.
  std::uint64_t call = 0;
  const Position* table = nullptr;
  float radius = 0;
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;
  /// How often it was asked.
  std::uint32_t served = 0;
  /// How many `SearchResult`s point into it.
  std::uint32_t readers = 0;
  SearchEnds ends{};
  FoundList found;

  bool is_for(const NearState& near, Row row, float asked) const {
    return call == near.call && table == row.batch->start_positions && radius == asked;
  }

  SearchResult lend(std::uint32_t searcher) {
    const std::uint32_t first = searcher != 0 ? ends[searcher - 1] : 0;
    ++served;
    ++readers;
    return {{found.words + first, found.stride, ends[searcher] - first}, &readers};
  }
};

/// The thread's and not the cell's, so that their memory is still in the cache. The latest used comes first.
std::vector<std::unique_ptr<SearchedRows>>& searched_rows() {
  thread_local std::vector<std::unique_ptr<SearchedRows>> all;
  return all;
}
constinit thread_local SearchedRows* latest_searched = nullptr;

/// One that nobody reads, and that is for this search if any is.
SearchedRows& choose_searched(const NearState& near, Row row, float radius) {
  // One loop can make several searches for each row.
  constexpr std::size_t kept = 4;
  auto& all = searched_rows();
  auto chosen = std::ranges::find_if(all, [&](const auto& one) { return one->is_for(near, row, radius); });
  if (chosen == all.end() || ((*chosen)->readers != 0 && row.index - (*chosen)->first_row >= (*chosen)->rows)) {
    const auto oldest = std::ranges::find_if(all.rbegin(), all.rend(), [](const auto& one) { return one->readers == 0; });
    chosen = all.size() < kept || oldest == all.rend() ? all.insert(all.end(), std::make_unique<SearchedRows>())
                                                       : oldest.base() - 1;
    (*chosen)->call = 0;
  }
  std::rotate(all.begin(), chosen, chosen + 1);
  return *(latest_searched = all.front().get());
}

/// Null if the row has no position, or its space has nothing to find.
const SpaceIndex* space_for(const NearState& near, Row row) {
  // It refuses a thread that runs no system.
  Task::current();
  if (row.batch->start_positions == nullptr) return nullptr;
  return BoundNear::of(near).index().find(space_at(row.batch->start_spaces, row.index));
}

[[gnu::noinline]] SearchResult search_anew(const NearState& near, Row row, float radius) {
  const SpaceIndex* const space = space_for(near, row);
  if (space == nullptr) return {};
  SearchedRows& searched = choose_searched(near, row, radius);
  const std::uint32_t since_first = row.index - searched.first_row;
  if (searched.call != 0 && since_first < searched.rows) return searched.lend(since_first);

  // It grows while most of it is used, which bounds the waste.
  const bool goes_on = searched.call != 0 && 2 * searched.served > since_first;
  const Searchers searchers = BoundNear::of(near).searchers(row, goes_on ? 2 * searched.rows : 1);
  searched.call = 0;
  searched.rows = static_cast<std::uint32_t>(radius < 0 ? find_seen(*space, searchers, searched.found, searched.ends)
                                                        : find_within(*space, searchers, radius, searched.found, searched.ends));
  searched.call = near.call;
  searched.table = row.batch->start_positions;
  searched.radius = radius;
  searched.first_row = row.index;
  searched.served = 0;
  return searched.lend(0);
}

}  // namespace

SearchResult search(const NearState& near, Row row, float radius) {
  SearchedRows* const latest = latest_searched;
  if (latest == nullptr || row.index - latest->first_row >= latest->rows || !latest->is_for(near, row, radius) ||
      near.call == 0)
    return search_anew(near, row, radius);
  return latest->lend(row.index - latest->first_row);
}

SearchResult search_nearest(const NearState& near, Row row, float radius, std::size_t count) {
  const SpaceIndex* const space = space_for(near, row);
  if (space == nullptr) return {};
  // No search is for a radius that is not a number.
  SearchedRows& searched = choose_searched(near, row, std::numeric_limits<float>::quiet_NaN());
  find_nearest(*space, BoundNear::of(near).searchers(row, 1), row.batch->ids[row.index], radius, count, searched.found);
  searched.ends.front() = searched.found.count;
  return searched.lend(0);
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
                 {row.batch->start_positions + row.index, space_at(row.batch->start_spaces, row.index), bound.entry_of(row)},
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
