#include "sim/commit.hpp"
#include "sim/derive.hpp"
#include "sim/mirror.hpp"
#include "sim/phases.hpp"

#include <absl/container/flat_hash_set.h>

namespace shardless {
namespace {

void each_run(const CellData& cell, const auto& visit) {
  for (const auto& run : cell.runs) {
    if (run) visit(*run);
  }
}

/// Undoes this tick for each entity that failed, and keeps only its first failure.
void set_aside_failed(CellData& cell, std::vector<Change>& changes) {
  if (cell.failures.empty()) return;
  std::sort(cell.failures.begin(), cell.failures.end());
  absl::flat_hash_set<std::uint64_t> failed;
  std::erase_if(cell.failures, [&](const Failure& failure) {
    return failure.entity && !failed.insert(failure.entity.value).second;
  });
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
    if (!table->components().has(position_component)) continue;
    // A position outside the world was written in this tick, so its chunk is marked already.
    const auto positions = Store::contents(*table).column(position_component).as<Position>();
    table->each_changed_chunk({position_component}, since, [&](Chunk chunk) {
      domain.confine(positions.subspan(chunk.first, chunk.last - chunk.first));
    });
  }
}

}  // namespace

void commit_phase(CellData& cell, std::span<const Edit> edits, bool takes_spawns) {
  if (cell.mirror) cell.mirror->defer_changes();
  for (Mailbox& box : cell.mail) box.clear();
  for (auto& letters : cell.background_mail) letters.clear();
  std::vector<Change> changes;
  each_run(cell, [&](const SystemRun& run) {
    for (const auto& task : run.tasks()) {
      changes.insert(changes.end(), task->changes.begin(), task->changes.end());
      task->changes.clear();
      task->events.clear();
    }
  });
  set_aside_failed(cell, changes);
  apply_changes(cell, changes);
  each_run(cell, [&](const SystemRun& run) {
    insert_spawns(cell, run);
    for (const auto& task : run.tasks()) task->added_values.clear();
  });
  for (const Edit& edit : edits) {
    if (edit.kind != edit::detail::Kind::spawn || takes_spawns) apply_edit(cell, edit);
  }
  derive(cell, position_component, cell.committed);
  confine_positions(cell, cell.committed);
  derive(cell, reach_component, cell.committed);
  cell.committed = cell.store.checkpoint();
}

}  // namespace shardless
