// The calls of `View` for the entities that are in no cohort.

#include "gateway/view.hpp"

namespace shardless::gateway {

using HoldingStage = Holding::Stage;

void View::drop(Row row) {
  mirror_->let_go(holdings_[row].slot);
  handles_.give_back(holdings_[row].handle);
  holdings_.remove(row);
}

void View::restart(Holding& holding, Holding::Stage stage, PartMask parts) const {
  holding.stage = stage;
  holding.parts = parts;
  holding.since = mirror_->frame();
  holding.is_pressing = true;
  holding.is_covered = false;
}

void View::leave(Row row, Workbench& bench) {
  constexpr float weight = 2;
  Holding& holding = holdings_[row];
  if (holding.sent == 0) return drop(row);
  if (holding.stage != HoldingStage::leaving) restart(holding, HoldingStage::leaving, 0);
  if (!holding.is_pressing) return;
  const bool is_destroyed = (*mirror_)[holding.slot].fate == Mirror::Fate::destroyed;
  bench.updates.push_back({Encoder::departure(is_destroyed), holding.handle, row,
                           weight * static_cast<float>(holding.waited + 1)});
}

struct View::Lack {
  PartMask stale = 0;
  /// Of the stale parts that are due: the oldest acknowledgement, and the latest change.
  FrameNumber base = 0;
  FrameNumber newest = 0;
};

View::Lack View::find_lack(Row row, PartMask due) {
  const Holding& holding = holdings_[row];
  const FrameNumber* changes = mirror_->changes(holding.slot);
  const std::span<FrameNumber> acknowledged = holdings_.acknowledged(row);
  const FrameNumber known = arrived(holding);
  Lack lack{.base = mirror_->frame()};
  replicate::each_part(holding.parts, [&](unsigned part) {
    acknowledged[part] = std::max(acknowledged[part], known);
    if (holding.stage != HoldingStage::entering && changes[part] <= acknowledged[part]) {
      // What the client has is as good as this frame's, which keeps the next update short.
      acknowledged[part] = mirror_->frame();
      return;
    }
    lack.stale |= PartMask{1} << part;
    if (((due >> part) & 1U) == 0) return;
    lack.base = std::min(lack.base, acknowledged[part]);
    lack.newest = std::max(lack.newest, changes[part]);
  });
  return lack;
}

void View::look_at(Row row, const Look& look) {
  const FrameNumber frame = look.beat.frame;
  Holding& holding = holdings_[row];
  const Verdict verdict = look.viewer.judge(holding.slot, holding.parts != 0, look.beat);
  if (verdict.wanted == 0) return leave(row, look.bench);
  if (verdict.wanted != holding.parts) restart(holding, HoldingStage::entering, verdict.wanted);
  if ((*mirror_)[holding.slot].has_teleported) holding.is_pressing = true;
  holdings_.set_turn(row, frame + std::min(verdict.wait, Holdings::max_wait));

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

void View::on_sent(const Update& update, bool is_in_message) {
  Holding& holding = holdings_[update.row];
  holding.is_covered = update.is_complete;
  holding.sent = mirror_->frame();
  holding.waited = 0;
  holding.is_pressing = false;
  holding.is_in_message = is_in_message;
}

void View::on_kept_back(Row row) {
  Holding& holding = holdings_[row];
  holding.waited = std::min<std::uint16_t>(holding.waited, UINT16_MAX - 1) + 1;
  holding.is_pressing = true;
  holdings_.set_turn(row, mirror_->frame() + 1);
}

void View::acknowledge(Row row, Run run, PartMask parts, FrameNumber frame) {
  Holding& holding = holdings_[row];
  if (holding.stage == HoldingStage::leaving) return drop(row);
  const std::span<FrameNumber> acknowledged = holdings_.acknowledged(row);
  const bool is_first =
      run == Run::whole && std::exchange(holding.stage, HoldingStage::held) == HoldingStage::entering;
  replicate::each_part(parts, [&](unsigned part) {
    acknowledged[part] = is_first ? frame : std::max(acknowledged[part], frame);
  });
}

void View::on_acknowledged(LogView log, FrameNumber frame, bool was_in_message) {
  each_run(log, [&](const RunLog& run) {
    if (is_left_for_later(run, frame) && !was_in_message) return;
    for (const Row row : run.rows) {
      if (!holdings_.has(row)) continue;
      Holding& holding = holdings_[row];
      if (was_in_message && holding.sent == frame) holding.is_in_message = false;
      if (frame >= holding.since) acknowledge(row, run.run, run.parts, frame);
    }
  });
}

void View::on_lost(LogView log, FrameNumber frame, FrameNumber next_plan) {
  cohorts_.on_lost(frame);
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
