// The calls of `ClientView` for the entities that are in no group.

#include "gateway/encoding/client_view.hpp"

namespace shardless::gateway {

using HoldingStage = UngroupedEntity::Stage;

void ClientView::drop(Row row) {
  entity_cache_->let_go(holdings_[row].slot);
  handles_.give_back(holdings_[row].handle);
  holdings_.remove(row);
}

void ClientView::restart(UngroupedEntity& holding, UngroupedEntity::Stage stage, PartMask parts) const {
  holding.stage = stage;
  holding.parts = parts;
  holding.since = entity_cache_->frame();
  holding.is_pressing = true;
  holding.is_covered = false;
}

void ClientView::leave(Row row, SendScratch& bench) {
  constexpr float weight = 2;
  UngroupedEntity& holding = holdings_[row];
  if (holding.sent == 0) return drop(row);
  if (holding.stage != HoldingStage::leaving) restart(holding, HoldingStage::leaving, 0);
  if (!holding.is_pressing) return;
  const bool is_destroyed = (*entity_cache_)[holding.slot].fate == EntityCache::Fate::destroyed;
  bench.updates.push_back({Encoder::departure(is_destroyed), holding.handle, row,
                           weight * static_cast<float>(holding.waited + 1)});
}

struct ClientView::Shortfall {
  PartMask stale = 0;
  /// Of the stale parts that are due: the oldest acknowledgement, and the latest change.
  FrameNumber base = 0;
  FrameNumber newest = 0;
};

ClientView::Shortfall ClientView::find_lack(Row row, PartMask due) {
  const UngroupedEntity& holding = holdings_[row];
  const FrameNumber* changes = entity_cache_->changes(holding.slot);
  const std::span<FrameNumber> acknowledged = holdings_.acknowledged(row);
  const FrameNumber known = arrived(holding);
  Shortfall lack{.base = entity_cache_->frame()};
  protocol::each_part(holding.parts, [&](unsigned part) {
    acknowledged[part] = std::max(acknowledged[part], known);
    if (holding.stage != HoldingStage::entering && changes[part] <= acknowledged[part]) {
      // What the client has is as good as this frame's, which keeps the next update short.
      acknowledged[part] = entity_cache_->frame();
      return;
    }
    lack.stale |= PartMask{1} << part;
    if (((due >> part) & 1U) == 0) return;
    lack.base = std::min(lack.base, acknowledged[part]);
    lack.newest = std::max(lack.newest, changes[part]);
  });
  return lack;
}

void ClientView::look_at(Row row, const ViewPass& look) {
  const FrameNumber frame = look.beat.frame;
  UngroupedEntity& holding = holdings_[row];
  const Relevance verdict = look.viewer.judge(holding.slot, holding.parts != 0, look.beat);
  if (verdict.wanted == 0) return leave(row, look.bench);
  if (verdict.wanted != holding.parts) restart(holding, HoldingStage::entering, verdict.wanted);
  if ((*entity_cache_)[holding.slot].has_teleported) holding.is_pressing = true;
  holdings_.set_turn(row, frame + std::min(verdict.wait, UngroupedTable::max_wait));

  const bool is_entering = holding.stage == HoldingStage::entering;
  const PartMask due = holding.is_pressing ? verdict.wanted : verdict.due;
  const auto [stale, base, newest] = find_lack(row, due);
  const bool lacks_some = (stale & due) != 0;
  if (!lacks_some) {
    holding.is_pressing = false;
    holding.waited = 0;
  }
  if (holding.is_in_message) return;
  if (lacks_some && !holding.is_pressing && holding.is_covered && newest <= holding.sent) return;
  if (!is_entering && verdict.due != 0 && join({holding.slot, holding.handle, base}, verdict, look))
    return holdings_.remove(row);
  if (!lacks_some) return;

  const PartMask parts = is_entering ? stale : stale & due;
  const std::uint32_t pace =
      verdict.period + (holding.waited == 0 ? 0 : std::bit_ceil<std::uint32_t>(holding.waited));
  look.bench.updates.push_back({look.bench.encoder.record(holding.slot, parts, is_entering ? 0 : base, pace),
                                holding.handle, row, verdict.weight * static_cast<float>(holding.waited + 1),
                                parts == stale});
}

void ClientView::on_sent(const Update& update, bool is_in_message) {
  UngroupedEntity& holding = holdings_[update.row];
  holding.is_covered = update.is_complete;
  holding.sent = entity_cache_->frame();
  holding.waited = 0;
  holding.is_pressing = false;
  holding.is_in_message = is_in_message;
}

void ClientView::on_kept_back(Row row) {
  UngroupedEntity& holding = holdings_[row];
  holding.waited = std::min<std::uint16_t>(holding.waited, UINT16_MAX - 1) + 1;
  holding.is_pressing = true;
  holdings_.set_turn(row, entity_cache_->frame() + 1);
}

void ClientView::acknowledge(Row row, Run run, PartMask parts, FrameNumber frame) {
  UngroupedEntity& holding = holdings_[row];
  if (holding.stage == HoldingStage::leaving) return drop(row);
  const std::span<FrameNumber> acknowledged = holdings_.acknowledged(row);
  const bool is_first =
      run == Run::whole && std::exchange(holding.stage, HoldingStage::held) == HoldingStage::entering;
  protocol::each_part(parts, [&](unsigned part) {
    acknowledged[part] = is_first ? frame : std::max(acknowledged[part], frame);
  });
}

void ClientView::on_acknowledged(LogView log, FrameNumber frame, bool was_in_message) {
  each_run(log, [&](const RunLog& run) {
    if (is_left_for_later(run, frame) && !was_in_message) return;
    for (const Row row : run.rows) {
      if (!holdings_.has(row)) continue;
      UngroupedEntity& holding = holdings_[row];
      if (was_in_message && holding.sent == frame) holding.is_in_message = false;
      if (frame >= holding.since) acknowledge(row, run.run, run.parts, frame);
    }
  });
}

void ClientView::on_lost(LogView log, FrameNumber frame, FrameNumber next_plan) {
  groups_.on_lost(frame);
  each_run(log, [&](const RunLog& run) {
    for (const Row row : run.rows) {
      if (!holdings_.has(row) || holdings_[row].sent != frame) continue;
      holdings_[row].is_pressing = true;
      holdings_[row].is_covered = false;
      holdings_.set_turn(row, next_plan);
    }
  });
}

}  // namespace shardless::gateway
