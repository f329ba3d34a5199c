#include "world/exchange/open_spaces.hpp"

namespace shardless {
namespace {

struct SpaceNote {
  EntityId space;
  std::int32_t change = 0;
  /// Whether it has closed, or a system has spawned into it. No system can know that a space closes in the
  /// same tick, or while its layer runs, so such a spawn is no mistake.
  bool may_have_closed = false;

  static void describe(auto& field) {
    field("space", &SpaceNote::space);
    field("change", &SpaceNote::change);
    field("may_have_closed", &SpaceNote::may_have_closed);
  }
};

}  // namespace

void OpenSpaces::send_changes(WorkerState& worker) const {
  absl::flat_hash_map<EntityId, SpaceNote> notes;
  const auto note_on = [&](EntityId space) -> SpaceNote& {
    return notes.try_emplace(space, SpaceNote{space}).first->second;
  };
  for (const auto& cell : worker.owned_cells) {
    for (const auto& [space, change] : std::exchange(cell->space_watch.changes, {})) {
      note_on(space).change += change;
      note_on(space).may_have_closed |= change < 0;
    }
    for (const EntityId space : std::exchange(cell->space_watch.named, {})) {
      if (!open_.contains(space)) note_on(space);
    }
    for (const EntityId space : std::exchange(cell->data.spawned_into, {})) {
      if (!open_.contains(space)) note_on(space).may_have_closed = true;
    }
  }
  for (const auto& [space, note] : notes) encode(worker.round.note(RecordKind::spaces), note);
}

void OpenSpaces::receive_changes(const WorkerState& worker) {
  worker.round.each_record(RecordKind::spaces, [&](ByteReader& in, WorkerIndex) {
    const auto note = decode<SpaceNote>(in);
    const std::int32_t count = open_[note.space] += note.change;
    if (count == 0) open_.erase(note.space);
    doubtful_[note.space] |= note.may_have_closed;
  });
}

bool OpenSpaces::settle() {
  closed_.clear();
  unknown_.clear();
  groups_.clear();
  for (const auto& [space, has_closed] : std::exchange(doubtful_, {})) {
    if (open_.contains(space)) continue;
    (has_closed ? closed_ : unknown_).insert(space);
    groups_.push_back(group_of(space));
  }
  std::ranges::sort(groups_);
  return !groups_.empty();
}

void OpenSpaces::clear(const WorkerState& worker, OwnedCell& cell) const {
  const bool is_first_state = worker.environment.tick() == worker.options.start_tick;
  const auto first = std::ranges::lower_bound(groups_, cell.key().group);
  if (first != groups_.end() && cell.key().holds(*first))
    clear_spaces(cell.data, closed_, unknown_, is_first_state);
}

}  // namespace shardless
