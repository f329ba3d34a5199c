#include "world/exchange/space_watch.hpp"

namespace shardless {

void SpaceWatch::find_changes(const Store& store, Changes& found) {
  std::size_t count = 0;
  for (const auto& table : store.tables()) {
    if (!table->components().has(space_component)) continue;
    count += table->size();
    table->each_changed_chunk({}, seen_, [&](Chunk chunk) {
      for (const EntityId id : table->rows().ids().subspan(chunk.first, chunk.last - chunk.first)) {
        if (held_.insert(id).second) found.emplace_back(id, 1);
      }
    });
  }
  if (count == held_.size()) return;
  absl::erase_if(held_, [&](EntityId id) {
    const auto location = store.find(id);
    if (location && store.table(location->table).components().has(space_component)) return false;
    found.emplace_back(id, -1);
    return true;
  });
}

void SpaceWatch::note_changes(CellData& cell) {
  if (!cell.plan().is_base()) return;
  find_changes(cell.store, changes);
  for (const auto& table : cell.store.tables()) {
    const InSpace* const spaces = spaces_of(table->rows());
    if (spaces == nullptr || table->components().has(set_aside_component)) continue;
    table->each_changed_chunk({in_space_component}, seen_, [&](Chunk chunk) {
      each_space_run(spaces, {chunk.first, chunk.last}, [&](EntityId space, SlotRange) {
        if (space) named.push_back(space);
      });
    });
  }
  seen_ = cell.store.checkpoint();
}

void SpaceWatch::skip_changes(CellData& cell) {
  if (!cell.plan().is_base()) return;
  Changes moved;
  find_changes(cell.store, moved);
  seen_ = cell.store.checkpoint();
}

}  // namespace shardless
