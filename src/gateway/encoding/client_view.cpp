#include "gateway/encoding/client_view.hpp"

namespace shardless::gateway {

ClientView::~ClientView() {
  for (const SlotIndex slot : slots()) {
    if (slot != no_slot) entity_cache_->let_go(slot);
  }
}

std::vector<SlotIndex> ClientView::slots() const {
  std::vector<SlotIndex> slots(handles_.end(), no_slot);
  for (Row row = 0; row < holdings_.end(); ++row) {
    if (holdings_.has(row)) slots[holdings_[row].handle] = holdings_[row].slot;
  }
  for (const AckGroup& group : groups_.all())
    group.each_member(
        [&](MemberIndex /*member_index*/, const GroupMember& member) { slots[member.handle] = member.slot; });
  return slots;
}

bool ClientView::has(SlotIndex slot) const {
  const Row row = holdings_.find(slot);
  return row == no_row ? groups_.find(slot).has_value() : counts(holdings_[row]);
}

void ClientView::forget_baselines() {
  disband();
  for (Row row = 0; row < holdings_.end(); ++row) {
    UngroupedEntity& holding = holdings_[row];
    if (!holdings_.has(row) || holding.stage == UngroupedEntity::Stage::leaving) continue;
    restart(holding, UngroupedEntity::Stage::entering, holding.parts);
    holdings_.set_turn(row, entity_cache_->frame());
  }
}

void ClientView::on_settled(FrameNumber frame) {
  unsettled_from_ = frame;
  groups_.on_settled(frame);
}

void ClientView::plan(const DueLists& lists, const ViewPass& look) {
  SendScratch& bench = look.bench;
  const bool has_jumped = look.viewer.has_jumped();
  // A new interest may need other groups than those that fill the table.
  if (look.beat.frame < strained_until_ || (has_jumped && groups_.is_full())) disband();
  bench.search_results.begin(entity_cache_->slots());
  bench.updates.clear();
  holdings_.list_due(look.beat.frame, has_jumped ? UINT32_MAX : look.beat.frames, bench.due);
  for (const Row row : bench.due) bench.search_results.set_known(holdings_[row].slot);
  take_turns(look);
  lists.search(look.viewer, bench.search_results);
  if (look.viewer.compiled_interest().is_rings) {
    for (const SlotIndex slot : bench.search_results.found()) groups_.fetch_groups_of(slot);
  } else {
    for (const SlotIndex slot : bench.search_results.found()) fetch_ahead(&(*entity_cache_)[slot]);
    for (const GroupPosition place : bench.stragglers) {
      entity_cache_->fetch_values(groups_[place].slot);
      look.viewer.fetch_compared(groups_[place].slot);
    }
    for (const SlotIndex slot : bench.search_results.found()) look.viewer.fetch_compared(slot);
  }

  for (const Row row : bench.due) look_at(row, look);
  for (const GroupPosition place : bench.stragglers) look_at(place, look);
  for (const SlotIndex slot : bench.search_results.found()) look_for(slot, look);
  groups_.end_turns(look.beat.frame);
}

void ClientView::plan_singly(const ViewPass& look) {
  look.bench.packed_runs.clear();
  for (const Row row : disband()) look_at(row, look);
}

void ClientView::look_for(SlotIndex slot, const ViewPass& look) {
  if (!(*entity_cache_)[slot].is_urgent && !std::ranges::binary_search(look.viewer.nearest_changes, slot)) {
    const Relevance if_held = look.viewer.judge(slot, true, look.beat);
    if (if_held.wanted == 0) return;
    // The search for a quicker watch has found it. That for its own will, when its turn comes.
    if (if_held.due == 0 && !look.viewer.has_jumped() && look.viewer.judge(slot, false, look.beat).due == 0)
      return;
  }
  if (const Row row = holdings_.find(slot); row != no_row) return look_at(row, look);
  // The members of a group that has had its turn are not among those found.
  if (const auto place = groups_.find(slot, look.beat.frame)) return look_at(*place, look);

  const Relevance verdict = look.viewer.judge(slot, false, look.beat);
  if (verdict.wanted == 0) return;
  if (handles_.in_use() == protocol::max_in_view) {
    ++look.bench.beyond_view;
    return;
  }
  entity_cache_->hold(slot);
  const Handle handle = handles_.take();
  if (join({slot, handle}, verdict, look)) return;
  look_at(holdings_.add({.slot = slot, .handle = handle, .since = look.beat.frame}, 0), look);
}

}  // namespace shardless::gateway
