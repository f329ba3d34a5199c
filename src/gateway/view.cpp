#include "gateway/view.hpp"

namespace shardless::gateway {

using HoldingStage = Holding::Stage;

View::~View() {
  for (Handle handle = 0; handle < holdings_.end(); ++handle) {
    if (holdings_[handle].stage != HoldingStage::vacant) mirror_->let_go(holdings_[handle].slot);
  }
}

std::vector<SlotIndex> View::slots() {
  std::vector<SlotIndex> slots;
  for (Handle handle = 0; handle < holdings_.end(); ++handle) {
    if (holdings_[handle].stage != HoldingStage::vacant) slots.push_back(holdings_[handle].slot);
  }
  return slots;
}

bool View::has(SlotIndex slot) {
  const Handle handle = holdings_.find(slot);
  return handle != no_handle &&
         (holdings_[handle].stage != HoldingStage::leaving || holdings_[handle].since == mirror_->frame());
}

void View::drop(Handle handle) {
  mirror_->let_go(holdings_[handle].slot);
  holdings_.remove(handle);
}

void View::restart(Holding& holding, Holding::Stage stage, PartMask parts) const {
  holding.stage = stage;
  holding.parts = parts;
  holding.since = mirror_->frame();
  holding.is_pressing = true;
  holding.is_covered = false;
}

void View::forget_baselines() {
  for (Handle handle = 0; handle < holdings_.end(); ++handle) {
    Holding& holding = holdings_[handle];
    if (holding.stage == HoldingStage::vacant || holding.stage == HoldingStage::leaving) continue;
    restart(holding, HoldingStage::entering, holding.parts);
    holdings_.set_turn(handle, mirror_->frame());
  }
}

void View::list_due(const Viewer& viewer, const Beat& beat, std::vector<Handle>& due) const {
  due.clear();
  holdings_.list_due(beat.frame, viewer.has_jumped() ? UINT32_MAX : beat.frames, due);
  for (const Handle handle : due) holdings_.fetch(handle);
}

void View::plan(const Viewer& viewer, const Lists& lists, const Beat& beat, Workbench& bench) {
  bench.found.clear();
  bench.updates.clear();
  const std::uint32_t visit = bench.begin_visit();
  lists.search(viewer, bench.found);
  if (viewer.lens().is_rings && !viewer.lens().watches.empty() && viewer.origin())
    look_at_steady(viewer, beat.frame, bench);
  std::erase_if(bench.due, [&](Handle handle) { return holdings_[handle].stage == HoldingStage::vacant; });
  for (const Handle handle : bench.due) bench.visited[holdings_[handle].slot] = visit;
  std::size_t unvisited = 0;
  for (const SlotIndex slot : bench.found) {
    bench.found[unvisited] = slot;
    unvisited += std::exchange(bench.visited[slot], visit) != visit ? 1 : 0;
  }
  bench.found.resize(unvisited);
  for (const SlotIndex slot : bench.found) holdings_.fetch_index(slot);
  for (const Handle handle : bench.due) look_at(handle, viewer, beat, bench);
  for (const SlotIndex slot : bench.found) look_for(slot, viewer, beat, bench);
}

void View::fetch(const SectionLog& log, FrameNumber frame) {
  each_run(log, [&](const RunLog& run) {
    if (is_left_for_later(run, frame)) return;
    for (const Handle handle : run.handles) holdings_.fetch(handle);
  });
}

void View::look_for(SlotIndex slot, const Viewer& viewer, const Beat& beat, Workbench& bench) {
  if (!(*mirror_)[slot].is_urgent && viewer.judge(slot, true, beat).wanted == 0) return;
  Handle handle = holdings_.find(slot);
  if (handle == no_handle) {
    if (holdings_.size() == replicate::max_in_view || viewer.judge(slot, false, beat).wanted == 0) return;
    handle = holdings_.add(slot);
    mirror_->hold(slot);
  }
  look_at(handle, viewer, beat, bench);
}

void View::leave(Handle handle, Workbench& bench) {
  constexpr float weight = 2;
  Holding& holding = holdings_[handle];
  if (holding.sent == 0) return drop(handle);
  if (holding.stage != HoldingStage::leaving) restart(holding, HoldingStage::leaving, 0);
  if (!holding.is_pressing) return;
  const bool is_destroyed = (*mirror_)[holding.slot].fate == Mirror::Fate::destroyed;
  bench.updates.push_back(
      {Encoder::departure(is_destroyed), handle, false, weight * static_cast<float>(holding.waited + 1)});
}

void View::look_at(Handle handle, const Viewer& viewer, const Beat& beat, Workbench& bench) {
  Holding& holding = holdings_[handle];
  const Verdict verdict = viewer.judge(holding.slot, holding.parts != 0, beat);
  if (verdict.wanted == 0) return leave(handle, bench);
  if (verdict.wanted != holding.parts) restart(holding, HoldingStage::entering, verdict.wanted);
  holdings_.set_turn(handle, beat.frame + std::min(verdict.wait, Holdings::max_wait));

  const bool is_entering = holding.stage == HoldingStage::entering;
  const PartMask due = holding.is_pressing ? verdict.wanted : verdict.due;
  const FrameNumber* changes = mirror_->changes(holding.slot);
  FrameNumber* acknowledged = holding.acknowledged();
  const FrameNumber known = arrived(holding);
  PartMask stale = 0;
  FrameNumber base = beat.frame;
  FrameNumber newest = 0;
  replicate::each_part(verdict.wanted, [&](unsigned part) {
    acknowledged[part] = std::max(acknowledged[part], known);
    if (!is_entering && changes[part] <= acknowledged[part]) {
      // What the client has is as good as this frame's, which keeps the next update short.
      acknowledged[part] = beat.frame;
      return;
    }
    stale |= PartMask{1} << part;
    if (((due >> part) & 1U) == 0) return;
    base = std::min(base, acknowledged[part]);
    newest = std::max(newest, changes[part]);
  });
  if ((stale & due) == 0) {
    holding.is_pressing = false;
    holding.waited = 0;
    return;
  }
  if (holding.is_in_message || (!holding.is_pressing && holding.is_covered && newest <= holding.sent)) return;

  const PartMask parts = is_entering ? stale : stale & due;
  const std::uint32_t pace =
      verdict.period + (holding.waited == 0 ? 0 : std::bit_ceil<std::uint32_t>(holding.waited));
  bench.updates.push_back({bench.encoder.record(holding.slot, parts, is_entering ? 0 : base, pace), handle,
                           parts == stale, verdict.weight * static_cast<float>(holding.waited + 1)});
}

void View::on_sent(const Update& update, bool is_in_message) {
  Holding& holding = holdings_[update.handle];
  holding.is_covered = update.is_complete;
  holding.sent = mirror_->frame();
  holding.waited = 0;
  holding.is_pressing = false;
  holding.is_in_message = is_in_message;
}

void View::on_kept_back(Handle handle) {
  Holding& holding = holdings_[handle];
  holding.waited = std::min<std::uint16_t>(holding.waited, UINT16_MAX - 1) + 1;
  holding.is_pressing = true;
  holdings_.set_turn(handle, mirror_->frame() + 1);
}

void View::acknowledge(Handle handle, Run run, PartMask parts, FrameNumber frame) {
  Holding& holding = holdings_[handle];
  if (holding.stage == HoldingStage::leaving) return drop(handle);
  FrameNumber* acknowledged = holding.acknowledged();
  const bool is_first =
      run == Run::whole && std::exchange(holding.stage, HoldingStage::held) == HoldingStage::entering;
  replicate::each_part(parts, [&](unsigned part) {
    acknowledged[part] = is_first ? frame : std::max(acknowledged[part], frame);
  });
}

void View::on_acknowledged(const SectionLog& log, FrameNumber frame, bool was_in_message) {
  each_run(log, [&](const RunLog& run) {
    if (is_left_for_later(run, frame) && !was_in_message) return;
    for (const Handle handle : run.handles) {
      Holding& holding = holdings_[handle];
      if (was_in_message && holding.sent == frame) holding.is_in_message = false;
      if (holding.stage != HoldingStage::vacant && frame >= holding.since)
        acknowledge(handle, run.run, run.parts, frame);
    }
  });
}

void View::on_lost(const SectionLog& log, FrameNumber frame, FrameNumber next_plan) {
  each_run(log, [&](const RunLog& run) {
    for (const Handle handle : run.handles) {
      if (holdings_[handle].sent != frame) continue;
      holdings_[handle].is_pressing = true;
      holdings_[handle].is_covered = false;
      holdings_.set_turn(handle, next_plan);
    }
  });
}

}  // namespace shardless::gateway
