#include "cell/phases/commit.hpp"

namespace shardless {

void each_task(const CellData& cell, FunctionRef<void(Task&)> visit) {
  for (const auto& run : cell.runs) {
    if (!run) continue;
    for (const auto& task : run->tasks()) visit(*task);
  }
}

bool report_runs(CellData& cell) {
  for (const auto& run : cell.runs) {
    if (run) run->report();
  }
  return std::ranges::none_of(cell.failures,
                              [&](const Failure& failure) { return cell.environment.stops(failure); });
}

std::vector<Change> take_changes(CellData& cell) {
  for (Mailbox& box : cell.mail) box.clear();
  for (auto& messages : cell.background_mail) messages.clear();
  std::vector<Change> changes;
  each_task(cell, [&](Task& task) {
    task.changes.move_to(changes);
    task.events.clear();
    // The others keep their memory, since the next tick is likely to spawn the same kinds.
    task.spawns.drop_empty();
  });
  return changes;
}

void insert_spawns(CellData& cell, const SystemRun& run) {
  for (const auto& task : run.tasks()) {
    for (Rows& rows : task->spawns.groups()) cell.insert(rows);
  }
}

void note_replacements(CellData& cell, std::span<const Change> changes) {
  if (cell.plan().layers.empty()) return;
  for (const Change& change : changes) {
    if (change.kind != Change::Kind::add || !cell.plan().ownership.foreign.has(change.component)) continue;
    for (const EntityId entity : change.ids(cell.store))
      cell.outbox.replacements.push_back({entity, change.component});
  }
}

}  // namespace shardless
