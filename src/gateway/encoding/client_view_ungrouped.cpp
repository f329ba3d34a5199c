// The calls of `ClientView` for the entities that are in no group.

#include "gateway/encoding/client_view.hpp"

namespace shardless::gateway {

using UngroupedStage = UngroupedEntity::Stage;

void ClientView::drop(Row row) {
  entities_->unpin(ungrouped_[row].slot);
  handles_.give_back(ungrouped_[row].handle);
  ungrouped_.remove(row);
}

void ClientView::restart(UngroupedEntity& entry, UngroupedEntity::Stage stage, PartMask parts) const {
  entry.stage = stage;
  entry.parts = parts;
  entry.since = entities_->frame();
  entry.is_due_now = true;
  entry.is_covered = false;
}

void ClientView::leave(Row row, SendScratch& scratch) {
  constexpr float weight = 2;
  UngroupedEntity& entry = ungrouped_[row];
  if (entry.sent == 0) return drop(row);
  if (entry.stage != UngroupedStage::leaving) restart(entry, UngroupedStage::leaving, 0);
  if (!entry.is_due_now) return;
  const bool is_destroyed = (*entities_)[entry.slot].state == EntityCache::State::destroyed;
  scratch.updates.push_back(
      {Encoder::departure(is_destroyed), entry.handle, row, weight * static_cast<float>(entry.waited + 1)});
}

struct ClientView::StaleParts {
  PartMask stale = 0;
  /// Of the stale parts that are due: the oldest acknowledgement, and the latest change.
  FrameNumber base = 0;
  FrameNumber newest = 0;
};

ClientView::StaleParts ClientView::find_stale_parts(Row row, PartMask due) {
  const UngroupedEntity& entry = ungrouped_[row];
  const FrameNumber* changes = entities_->changes(entry.slot);
  const std::span<FrameNumber> acknowledged = ungrouped_.acknowledged(row);
  const FrameNumber known = arrived(entry);
  StaleParts result{.base = entities_->frame()};
  protocol::each_part(entry.parts, [&](unsigned part) {
    acknowledged[part] = std::max(acknowledged[part], known);
    if (entry.stage != UngroupedStage::entering && changes[part] <= acknowledged[part]) {
      // What the client has is as good as this frame's, which keeps the next update short.
      acknowledged[part] = entities_->frame();
      return;
    }
    result.stale |= PartMask{1} << part;
    if (((due >> part) & 1U) == 0) return;
    result.base = std::min(result.base, acknowledged[part]);
    result.newest = std::max(result.newest, changes[part]);
  });
  return result;
}

void ClientView::evaluate(Row row, const ViewPass& pass) {
  const FrameNumber frame = pass.round.frame;
  UngroupedEntity& entry = ungrouped_[row];
  const Relevance relevance = pass.viewer.relevance_of(entry.slot, entry.parts != 0, pass.round);
  if (relevance.wanted == 0) return leave(row, pass.scratch);
  if (relevance.wanted != entry.parts) restart(entry, UngroupedStage::entering, relevance.wanted);
  if ((*entities_)[entry.slot].has_teleported) entry.is_due_now = true;
  ungrouped_.set_turn(row, frame + std::min(relevance.wait, UngroupedTable::max_wait));

  const bool is_entering = entry.stage == UngroupedStage::entering;
  const PartMask due = entry.is_due_now ? relevance.wanted : relevance.due;
  const auto [stale, base, newest] = find_stale_parts(row, due);
  const bool has_stale_parts = (stale & due) != 0;
  if (!has_stale_parts) {
    entry.is_due_now = false;
    entry.waited = 0;
  }
  if (entry.is_in_message) return;
  if (has_stale_parts && !entry.is_due_now && entry.is_covered && newest <= entry.sent) return;
  if (!is_entering && relevance.due != 0 && join({entry.slot, entry.handle, base}, relevance, pass))
    return ungrouped_.remove(row);
  if (!has_stale_parts) return;

  const PartMask parts = is_entering ? stale : stale & due;
  const std::uint32_t interval =
      relevance.period + (entry.waited == 0 ? 0 : std::bit_ceil<std::uint32_t>(entry.waited));
  pass.scratch.updates.push_back(
      {pass.scratch.encoder.record(entry.slot, parts, is_entering ? 0 : base, interval), entry.handle, row,
       relevance.weight * static_cast<float>(entry.waited + 1), parts == stale});
}

void ClientView::on_sent(const Update& update, bool is_in_message) {
  UngroupedEntity& entry = ungrouped_[update.row];
  entry.is_covered = update.is_complete;
  entry.sent = entities_->frame();
  entry.waited = 0;
  entry.is_due_now = false;
  entry.is_in_message = is_in_message;
}

void ClientView::on_deferred(Row row) {
  UngroupedEntity& entry = ungrouped_[row];
  entry.waited = std::min<std::uint16_t>(entry.waited, UINT16_MAX - 1) + 1;
  entry.is_due_now = true;
  ungrouped_.set_turn(row, entities_->frame() + 1);
}

void ClientView::acknowledge(Row row, Run run, PartMask parts, FrameNumber frame) {
  UngroupedEntity& entry = ungrouped_[row];
  if (entry.stage == UngroupedStage::leaving) return drop(row);
  const std::span<FrameNumber> acknowledged = ungrouped_.acknowledged(row);
  const bool is_first =
      run == Run::whole && std::exchange(entry.stage, UngroupedStage::in_view) == UngroupedStage::entering;
  protocol::each_part(parts, [&](unsigned part) {
    acknowledged[part] = is_first ? frame : std::max(acknowledged[part], frame);
  });
}

void ClientView::on_acknowledged(LogView log, FrameNumber frame, bool was_in_message) {
  each_run(log, [&](const RunLog& run) {
    if (is_left_for_later(run, frame) && !was_in_message) return;
    for (const Row row : run.rows) {
      if (!ungrouped_.has(row)) continue;
      UngroupedEntity& entry = ungrouped_[row];
      if (was_in_message && entry.sent == frame) entry.is_in_message = false;
      if (frame >= entry.since) acknowledge(row, run.run, run.parts, frame);
    }
  });
}

void ClientView::on_lost(LogView log, FrameNumber frame, FrameNumber next_plan) {
  groups_.on_lost(frame);
  each_run(log, [&](const RunLog& run) {
    for (const Row row : run.rows) {
      if (!ungrouped_.has(row) || ungrouped_[row].sent != frame) continue;
      ungrouped_[row].is_due_now = true;
      ungrouped_[row].is_covered = false;
      ungrouped_.set_turn(row, next_plan);
    }
  });
}

}  // namespace shardless::gateway
