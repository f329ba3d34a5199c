#include "sim/attachment.hpp"
#include "sim/commit.hpp"
#include "sim/derive.hpp"
#include "sim/mirror.hpp"
#include "sim/phases.hpp"
#include "sim/recall.hpp"

#include <absl/container/flat_hash_set.h>

namespace shardless {
namespace {

/// Undoes this tick for each entity that failed, and keeps only its first failure.
void set_aside_failed(CellData& cell, std::vector<Change>& changes) {
  if (cell.failures.empty()) return;
  keep_first_failures(cell.failures);
  absl::flat_hash_set<std::uint64_t> failed;
  for (const Failure& failure : cell.failures) failed.insert(failure.entity.value);
  std::erase_if(changes, [&](const Change& change) {
    return failed.contains(cell.store.table(change.entity.table).rows().ids()[change.entity.row].value);
  });
  for (const Failure& failure : cell.failures) {
    const auto location = cell.store.find(failure.entity);
    if (!location) continue;  // a spawn that was refused
    const auto [table, row] = *location;
    for (const auto& [component, copy] : cell.tables[table].start_copies) {
      cell.store.table(table).write(component, row, row + 1).assign(row, copy.at(row));
    }
    changes.push_back({*location, 0, Change::Kind::add, set_aside_component});
  }
}

void confine_positions(CellData& cell, Stamp since) {
  const Domain& domain = cell.plan().domain;
  if (!domain.confines()) return;
  for (const auto& table : cell.store.tables()) {
    // An attached entity stays beside its parent, even if that is a little outside.
    if (!table->components().has(position_component) || table->components().has(anchor_component)) continue;
    // A position outside the world was written in this tick, so its chunk is marked already.
    const auto positions = Store::contents(*table).column(position_component).as<Position>();
    table->each_changed_chunk({position_component}, since, [&](Chunk chunk) {
      domain.confine(positions.subspan(chunk.first, chunk.last - chunk.first));
    });
  }
}

}  // namespace

void settle_places(CellData& cell) {
  const bool attaches = cell.plan().attaches();
  do {
    derive(cell, position_component, cell.committed);
    confine_positions(cell, cell.committed);
  } while (attaches && drop_broken_links(cell));
  if (attaches) place_attached(cell);
  derive(cell, reach_component, cell.committed);
  cell.committed = cell.store.checkpoint();
}

void commit_phase(CellData& cell, std::span<const Edit> edits, bool takes_spawns) {
  if (cell.mirror) cell.mirror->defer_changes();
  recall_messages_of_failed(cell);
  std::vector<Change> changes = take_changes(cell);
  set_aside_failed(cell, changes);
  apply_changes(cell, changes);
  each_task(cell, [&](Task& task) {
    for (Rows& rows : task.spawns.groups()) cell.insert(rows);
    task.added_values.clear();
  });
  for (const Edit& edit : edits) {
    if (edit.kind != edit::detail::Kind::spawn || takes_spawns) apply_edit(cell, edit);
  }
  settle_places(cell);
}

}  // namespace shardless
