#include "gateway/encoding/client_view.hpp"

namespace shardless::gateway {

ClientView::~ClientView() {
  for (const SlotIndex slot : slots()) {
    if (slot != no_slot) entities_->unpin(slot);
  }
}

std::vector<SlotIndex> ClientView::slots() const {
  std::vector<SlotIndex> slots(handles_.end(), no_slot);
  for (Row row = 0; row < ungrouped_.end(); ++row) {
    if (ungrouped_.has(row)) slots[ungrouped_[row].handle] = ungrouped_[row].slot;
  }
  for (const AckGroup& group : groups_.all())
    group.each_member(
        [&](MemberIndex /*member_index*/, const GroupMember& member) { slots[member.handle] = member.slot; });
  return slots;
}

bool ClientView::has(SlotIndex slot) const {
  const Row row = ungrouped_.find(slot);
  return row == no_row ? groups_.find(slot).has_value() : counts(ungrouped_[row]);
}

void ClientView::forget_baselines() {
  ungroup_all();
  for (Row row = 0; row < ungrouped_.end(); ++row) {
    UngroupedEntity& entry = ungrouped_[row];
    if (!ungrouped_.has(row) || entry.stage == UngroupedEntity::Stage::leaving) continue;
    restart(entry, UngroupedEntity::Stage::entering, entry.parts);
    ungrouped_.set_turn(row, entities_->frame());
  }
}

void ClientView::on_settled(FrameNumber frame) {
  unsettled_from_ = frame;
  groups_.on_settled(frame);
}

void ClientView::plan(const DueLists& lists, const ViewPass& pass) {
  SendScratch& scratch = pass.scratch;
  const bool needs_full_scan = pass.viewer.needs_full_scan();
  // A new interest may need other groups than those that fill the table.
  if (pass.round.frame < congested_until_ || (needs_full_scan && groups_.is_full())) ungroup_all();
  scratch.search_results.begin(entities_->slots());
  scratch.updates.clear();
  ungrouped_.list_due(pass.round.frame, needs_full_scan ? UINT32_MAX : pass.round.frames, scratch.due);
  for (const Row row : scratch.due) scratch.search_results.set_known(ungrouped_[row].slot);
  take_turns(pass);
  lists.search(pass.viewer, scratch.search_results);
  if (pass.viewer.interest().is_rings) {
    for (const SlotIndex slot : scratch.search_results.found()) groups_.prefetch_groups_of(slot);
  } else {
    for (const SlotIndex slot : scratch.search_results.found()) prefetch_memory(&(*entities_)[slot]);
    for (const GroupPosition place : scratch.slow_members) {
      entities_->prefetch_values(groups_[place].slot);
      pass.viewer.prefetch_compared(groups_[place].slot);
    }
    for (const SlotIndex slot : scratch.search_results.found()) pass.viewer.prefetch_compared(slot);
  }

  for (const Row row : scratch.due) evaluate(row, pass);
  for (const GroupPosition place : scratch.slow_members) evaluate(place, pass);
  for (const SlotIndex slot : scratch.search_results.found()) evaluate_candidate(slot, pass);
  groups_.end_turns(pass.round.frame);
}

void ClientView::plan_ungrouped(const ViewPass& pass) {
  pass.scratch.packed_runs.clear();
  for (const Row row : ungroup_all()) evaluate(row, pass);
}

void ClientView::evaluate_candidate(SlotIndex slot, const ViewPass& pass) {
  if (!(*entities_)[slot].is_urgent && !std::ranges::binary_search(pass.viewer.nearest_changes, slot)) {
    const Relevance if_in_view = pass.viewer.relevance_of(slot, true, pass.round);
    if (if_in_view.wanted == 0) return;
    // The search for a quicker watch has found it. That for its own will, when its turn comes.
    if (if_in_view.due == 0 && !pass.viewer.needs_full_scan() &&
        pass.viewer.relevance_of(slot, false, pass.round).due == 0)
      return;
  }
  if (const Row row = ungrouped_.find(slot); row != no_row) return evaluate(row, pass);
  // The members of a group that has had its turn are not among those found.
  if (const auto place = groups_.find(slot, pass.round.frame)) return evaluate(*place, pass);

  const Relevance relevance = pass.viewer.relevance_of(slot, false, pass.round);
  if (relevance.wanted == 0) return;
  if (handles_.in_use() == protocol::max_in_view) {
    ++pass.scratch.beyond_view;
    return;
  }
  entities_->pin(slot);
  const Handle handle = handles_.take();
  if (join({slot, handle}, relevance, pass)) return;
  evaluate(ungrouped_.add({.slot = slot, .handle = handle, .since = pass.round.frame}, 0), pass);
}

}  // namespace shardless::gateway
