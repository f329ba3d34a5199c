#include "cell/spaces.hpp"

#include "cell/faults/avatars.hpp"
#include "cell/phases/commit.hpp"

#include <fmt/format.h>

namespace shardless {

void insert_spawned(CellData& cell, Rows& rows) {
  each_space_run(spaces_of(rows), {0, static_cast<std::uint32_t>(rows.size())},
                 [&](EntityId space, SlotRange) {
                   if (space) cell.spawned_into.push_back(space);
                 });
  cell.insert(rows);
}

void clear_spaces(CellData& cell, const absl::flat_hash_set<EntityId>& closed,
                  const absl::flat_hash_set<EntityId>& unknown, bool is_fatal) {
  std::vector<Change> changes;
  for (const auto& table : cell.store.tables()) {
    const bool is_set_aside = table->components().has(set_aside_component);
    each_space_run(spaces_of(table->rows()), {0, table->size()}, [&](EntityId space, SlotRange rows) {
      const bool is_closed = closed.contains(space);
      if (!is_closed && (is_set_aside || !unknown.contains(space))) return;
      if (is_closed) {
        changes.push_back({.entity = {table->index(), rows.first},
                           .order = 0,
                           .kind = Change::Kind::despawn,
                           .count = rows.last - rows.first});
        return;
      }
      for (Location entity{table->index(), rows.first}; entity.row < rows.last; ++entity.row) {
        cell.report(entity, {.system = &cell.plan().engine.spaces,
                             .entity = {},
                             .problem = fmt::format(
                                 "its InSpace names {}, but no entity with that id has the tag Space",
                                 to_string(space)),
                             .cost = Fault::Cost::set_aside,
                             .is_fatal = is_fatal});
        set_aside_late(cell, entity, changes);
      }
    });
  }
  apply_changes(cell, changes);
}

}  // namespace shardless
