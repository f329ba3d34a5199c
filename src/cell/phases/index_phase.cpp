#include "cell/phases/phases.hpp"
#include "cell/view_index.hpp"

namespace shardless {
namespace {

/// Searches from rows in bucket order share their candidates, and everything else walks memory in order.
void sort_rows(CellData& cell, Table& table) {
  constexpr std::uint32_t worth_sorting = 32;
  constexpr std::uint32_t longest_interval = 8;
  TableState& state = cell.tables[table.index()];
  if (state.role.order == nullptr || table.size() < worth_sorting) return;
  table.each_changed_chunk({position_component}, cell.indexed,
                           [&](Chunk chunk) { state.unsorted_rows += chunk.last - chunk.first; });
  if (state.unsorted_rows < table.size() / 2 || ++state.ticks_unsorted < state.sort_interval) return;
  state.unsorted_rows = 0;
  state.ticks_unsorted = 0;

  thread_local BucketOrder buckets;
  const Points points{positions_of(table.rows()).data(), table.rows().ids().data(), table.size()};
  const auto order = buckets.sort(state.role.order->scale, {&points, 1});
  std::size_t breaks = 0;
  for (std::size_t slot = 1; slot < order.size(); ++slot)
    breaks += order[slot] != order[slot - 1] + 1 ? 1 : 0;
  if (breaks > order.size() / 4) {
    state.sort_interval = std::max(1U, state.sort_interval / 2);
  } else if (breaks < order.size() / 8) {
    state.sort_interval = std::min(longest_interval, state.sort_interval * 2);
  }
  if (breaks > order.size() / 32) cell.store.permute(table, order);
}

void copy_start_state(const Table& table, TableState& state, Stamp since) {
  for (auto& [component, copy] : state.start_copies) {
    copy.resize(table.size());
    copy.trim();
    const Column& live = table.rows().column(component);
    table.each_changed_chunk({component}, since, [&](Chunk chunk) {
      copy.assign(chunk.first, live.at(chunk.first), chunk.last - chunk.first);
    });
  }
}

}  // namespace

void index_phase(CellData& cell) {
  for (const auto& table : cell.store.tables()) sort_rows(cell, *table);
  const Stamp since = std::exchange(cell.indexed, cell.store.checkpoint());
  for (const auto& table : cell.store.tables()) copy_start_state(*table, cell.tables[table->index()], since);
  for (ViewIndex& view : cell.views) cell.rows_indexed += view.refresh(cell, since);
  cell.ghosts.clear_added();
}

}  // namespace shardless
