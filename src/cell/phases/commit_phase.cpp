#include "cell/faults/avatars.hpp"
#include "cell/messages/replies.hpp"
#include "cell/phases/attachment.hpp"
#include "cell/phases/commit.hpp"
#include "cell/phases/derive.hpp"
#include "cell/phases/phases.hpp"
#include "cell/spaces.hpp"

namespace shardless {
namespace {

void set_aside_failed(const CellData& cell, std::vector<Change>& changes) {
  for (const Failure& failure : cell.failures) {
    if (failure.cost == Fault::Cost::set_aside)
      changes.push_back({cell.store.find(failure.entity).value(), 0, Change::Kind::add, set_aside_component});
  }
}

void confine_positions(CellData& cell, Stamp since) {
  const Domain& domain = cell.plan().domain;
  if (!domain.confines()) return;
  for (const auto& table : cell.store.tables()) {
    // An attached entity stays beside its parent, even if that is a little outside.
    if (!table->components().has(position_component) || table->components().has(anchor_component)) continue;
    table->each_changed_chunk({position_component}, since, [&](Chunk chunk) {
      // The chunk is marked already, but another store may have copied it since.
      const auto positions = table->write(position_component, chunk.first, chunk.last).as<Position>();
      domain.confine(positions.subspan(chunk.first, chunk.last - chunk.first));
    });
  }
}

}  // namespace

void finish_positions(CellData& cell) {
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
  std::vector<Change> changes = take_changes(cell);
  note_replacements(cell, changes);
  set_aside_failed(cell, changes);
  update_avatars(cell, changes);
  Column answered{detail::value_type<AnsweredRequests>};
  store_reply_records(cell, take_reply_records(cell), answered, changes);
  apply_changes(cell, changes);
  each_task(cell, [&](Task& task) {
    for (Rows& rows : task.spawns.groups()) insert_spawned(cell, rows);
    task.changes.clear();
  });
  for (const Edit& edit : edits) {
    if (edit.kind != edit::detail::Kind::spawn || takes_spawns) apply_edit(cell, edit);
  }
  finish_positions(cell);
}

}  // namespace shardless
