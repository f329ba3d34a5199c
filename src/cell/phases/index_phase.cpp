#include "cell/phases/phases.hpp"
#include "cell/view_index.hpp"

namespace shardless {
namespace {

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
  cell.free_unused_tables();
  const Stamp since = std::exchange(cell.indexed, cell.store.checkpoint());
  for (const auto& table : cell.store.tables()) copy_start_state(*table, cell.tables[table->index()], since);
  for (ViewIndex& view : cell.views) view.refresh(cell, since);
  cell.ghosts.clear_added();
}

}  // namespace shardless
