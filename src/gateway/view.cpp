#include "gateway/view.hpp"

namespace shardless::gateway {

View::~View() {
  for (const SlotIndex slot : slots()) {
    if (slot != no_slot) mirror_->let_go(slot);
  }
}

std::vector<SlotIndex> View::slots() const {
  std::vector<SlotIndex> slots(handles_.end(), no_slot);
  for (Row row = 0; row < holdings_.end(); ++row) {
    if (holdings_.has(row)) slots[holdings_[row].handle] = holdings_[row].slot;
  }
  for (const Cohort& cohort : cohorts_.all())
    cohort.each_member([&](SeatIndex /*seat*/, const Member& member) { slots[member.handle] = member.slot; });
  return slots;
}

bool View::has(SlotIndex slot) const {
  const Row row = holdings_.find(slot);
  return row == no_row ? cohorts_.find(slot).has_value() : counts(holdings_[row]);
}

void View::forget_baselines() {
  disband();
  for (Row row = 0; row < holdings_.end(); ++row) {
    Holding& holding = holdings_[row];
    if (!holdings_.has(row) || holding.stage == Holding::Stage::leaving) continue;
    restart(holding, Holding::Stage::entering, holding.parts);
    holdings_.set_turn(row, mirror_->frame());
  }
}

void View::on_settled(FrameNumber frame) {
  unsettled_from_ = frame;
  cohorts_.on_settled(frame);
}

void View::plan(const Lists& lists, const Look& look) {
  Workbench& bench = look.bench;
  const bool has_jumped = look.viewer.has_jumped();
  // A new interest may need other cohorts than those that fill the table.
  if (look.beat.frame < strained_until_ || (has_jumped && cohorts_.is_full())) disband();
  bench.findings.begin(mirror_->slots());
  bench.updates.clear();
  holdings_.list_due(look.beat.frame, has_jumped ? UINT32_MAX : look.beat.frames, bench.due);
  for (const Row row : bench.due) bench.findings.set_known(holdings_[row].slot);
  take_turns(look);
  lists.search(look.viewer, bench.findings);
  if (look.viewer.lens().is_rings) {
    for (const SlotIndex slot : bench.findings.found()) cohorts_.fetch_cohorts_of(slot);
  } else {
    for (const SlotIndex slot : bench.findings.found()) fetch_ahead(&(*mirror_)[slot]);
    for (const Place place : bench.stragglers) {
      mirror_->fetch_values(cohorts_[place].slot);
      look.viewer.fetch_compared(cohorts_[place].slot);
    }
    for (const SlotIndex slot : bench.findings.found()) look.viewer.fetch_compared(slot);
  }

  for (const Row row : bench.due) look_at(row, look);
  for (const Place place : bench.stragglers) look_at(place, look);
  for (const SlotIndex slot : bench.findings.found()) look_for(slot, look);
  cohorts_.end_turns(look.beat.frame);
}

void View::plan_singly(const Look& look) {
  look.bench.rolls.clear();
  for (const Row row : disband()) look_at(row, look);
}

void View::look_for(SlotIndex slot, const Look& look) {
  if (!(*mirror_)[slot].is_urgent && !std::ranges::binary_search(look.viewer.nearest_changes, slot)) {
    const Verdict if_held = look.viewer.judge(slot, true, look.beat);
    if (if_held.wanted == 0) return;
    // The search for a quicker watch has found it. That for its own will, when its turn comes.
    if (if_held.due == 0 && !look.viewer.has_jumped() && look.viewer.judge(slot, false, look.beat).due == 0)
      return;
  }
  if (const Row row = holdings_.find(slot); row != no_row) return look_at(row, look);
  // The members of a cohort that has had its turn are not among those found.
  if (const auto place = cohorts_.find(slot, look.beat.frame)) return look_at(*place, look);

  const Verdict verdict = look.viewer.judge(slot, false, look.beat);
  if (verdict.wanted == 0) return;
  if (handles_.in_use() == replicate::max_in_view) {
    ++look.bench.beyond_view;
    return;
  }
  mirror_->hold(slot);
  const Handle handle = handles_.take();
  if (join({slot, handle}, verdict, look)) return;
  look_at(holdings_.add({.slot = slot, .handle = handle, .since = look.beat.frame}, 0), look);
}

}  // namespace shardless::gateway
