#include "cell/phases/commit.hpp"

#include "cell/hook_runner.hpp"

namespace shardless {
namespace {

/// `changes` are one entity's, in order. Returns whether its row is to be erased.
bool apply_to_entity(CellData& cell, Table& table, std::span<const Change> changes, RowGroups& moved) {
  const std::uint32_t row = changes.front().entity.row;
  const EntityId id = table.rows().ids()[row];
  ComponentSet components = table.components();
  for (const Change& change : changes) {
    if (change.kind == Change::Kind::despawn) {
      cell.despawned.push_back(id);
      return true;
    }
    if (change.kind == Change::Kind::add) components.add(change.component);
    if (change.kind == Change::Kind::remove) components.remove(change.component);
  }
  const auto added_value = [&](TypeIndex component) -> void* {
    const auto last = std::ranges::find(changes.rbegin(), changes.rend(), component, &Change::component);
    return last != changes.rend() && last->values != nullptr ? last->values->at(last->value) : nullptr;
  };

  if (components == table.components()) {
    components.each([&](TypeIndex component) {
      if (const void* value = added_value(component)) table.write(component, row, row + 1).assign(row, value);
    });
    return false;
  }
  Rows& rows = moved.group(components);
  rows.begin_row(id);
  components.each([&](TypeIndex component) {
    Column& column = rows.column(component);
    if (void* value = added_value(component)) {
      column.append_moved(value, 1);
    } else if (table.components().has(component)) {
      column.append_moved(Store::contents(table).column(component).at(row), 1);
    } else {
      column.resize(column.size() + 1);
    }
  });
  return true;
}

void announce_despawns(CellData& cell, std::span<const Change> changes) {
  std::vector<EntityId> dying;
  for (const auto& change : changes) {
    if (change.kind == Change::Kind::despawn)
      dying.push_back(cell.store.table(change.entity.table).rows().ids()[change.entity.row]);
  }
  cell.hook_runner->announce_leaving(dying, Leaving::despawned);
}

}  // namespace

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
    changes.insert(changes.end(), task.changes.begin(), task.changes.end());
    task.changes.clear();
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
    const EntityId entity = cell.store.table(change.entity.table).rows().ids()[change.entity.row];
    cell.outbox.replacements.push_back({entity, change.component});
  }
}

void apply_changes(CellData& cell, std::span<Change> changes) {
  const auto order = [](const Change& change) { return std::pair{change.entity, change.order}; };
  if (!std::ranges::is_sorted(changes, {}, order)) std::ranges::sort(changes, {}, order);

  if (cell.hook_runner) announce_despawns(cell, changes);

  RowGroups moved{cell.plan().components};
  std::vector<std::uint32_t> leaving;
  for (auto first = changes.begin(); first != changes.end();) {
    const Location entity = first->entity;
    const auto last =
        std::find_if(first, changes.end(), [&](const Change& next) { return next.entity != entity; });
    Table& table = cell.store.table(entity.table);
    if (apply_to_entity(cell, table, {first, last}, moved)) {
      leaving.push_back(entity.row);
      if (cell.tables[entity.table].role.tracked)
        cell.address_changes.push_back({table.rows().ids()[entity.row], false});
    }
    if (last == changes.end() || last->entity.table != entity.table) {
      cell.store.erase(table, leaving);
      leaving.clear();
    }
    first = last;
  }
  for (Rows& rows : moved.groups()) cell.insert(rows);
}

}  // namespace shardless
