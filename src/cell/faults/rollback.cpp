#include "cell/faults/rollback.hpp"

#include "cell/hook_runner.hpp"
#include "cell/store_adapter.hpp"
#include "cell/systems/system_run.hpp"

namespace shardless {
namespace {

void copy_back(Table& table, TypeIndex component, const Column& copy, std::uint32_t first,
               std::uint32_t last) {
  table.write(component, first, last).assign(first, copy.at(first), last - first);
}

}  // namespace

void roll_back(CellData& cell) {
  for (const auto& table : cell.store.tables()) {
    for (const auto& [component, copy] : cell.tables[table->index()].start_copies) {
      table->each_changed_chunk({component}, cell.indexed, [&](Chunk chunk) {
        copy_back(*table, component, copy, chunk.first, chunk.last);
      });
    }
  }
  for (std::size_t channel = 0; channel < cell.mail.size(); ++channel) {
    if (cell.plan().channels[channel].is_event()) cell.mail[channel].clear();
  }
  if (cell.adapter) cell.adapter->forget_changes();
  // Nothing can undo what hooks have done to their own objects, but games expect those to be made anew.
  if (cell.hook_runner) cell.hook_runner->forget_state();
  for (const auto& run : cell.runs) {
    if (run) run->discard();
  }
}

void restore_row(CellData& cell, Location entity) {
  for (const auto& [component, copy] : cell.tables[entity.table].start_copies)
    copy_back(cell.store.table(entity.table), component, copy, entity.row, entity.row + 1);
}

RowBackup::RowBackup(const CellData& cell, Table& table, std::uint32_t first, std::uint32_t last)
    : table_(&table), first_(first) {
  for (const auto& [component, start] : cell.tables[table.index()].start_copies) {
    copies_.emplace_back(component, Column{start.type()})
        .second.append_copies(table.rows().column(component).at(first), last - first);
  }
}

void RowBackup::restore(std::uint32_t first, std::uint32_t last) const {
  for (const auto& [component, copy] : copies_)
    table_->write(component, first, last).assign(first, copy.at(first - first_), last - first);
}

}  // namespace shardless
