// The calls of `ClientView` for the entities that are in groups.

#include "gateway/encoding/client_view.hpp"

namespace shardless::gateway {
namespace {

/// Returns false if it is too large to go with the others.
bool send_member(AckGroup& group, GroupPosition place, const GroupMember& member, SendScratch& scratch) {
  PackedRun& packed_run = scratch.packed_runs.of(place.group);
  const Encoder::Request& shared = packed_run.prepared.request;
  const Encoder::Request own{group.parts, group.base_of(member), group.sent_of(member), group.period};
  Encoder::Record record{.format = Encoder::unknown};
  // What suits a client that is further behind will do.
  if (shared.base != 0 && own.base >= shared.base)
    record = scratch.encoder.update_for(packed_run.prepared, member.slot);
  if (record.format == packed_run.prepared.common) {
    packed_run.add(place.member_index, record.content);
    return true;
  }
  if (record.format == Encoder::unknown || member.joined > group.acknowledged)
    record = scratch.encoder.update_for(scratch.encoder.prepare(own), member.slot);
  if (record.is_written()) scratch.writer.add_member(member.handle, record);
  if (record.format == Encoder::in_flight) group.relies_on_earlier = true;
  return record.format != Encoder::too_large;
}

/// One bit for each member of a block.
struct BlockMasks {
  /// Those who may not belong in the group any more, or have not had its acknowledged turn.
  std::uint64_t uncertain = 0;
  /// Of the rest, those whose record in the common format is cached.
  std::uint64_t common = 0;
  /// The others, unless they are known not to have changed.
  std::uint64_t uncommon = 0;
};

/// Nearly all of a crowd's updates pass through this loop, so it has no branch and no store to a place that
/// depends on a load: either would keep the processor from overlapping the members.
BlockMasks classify_block(const AckGroup& group, std::size_t first, const EntityCache& entities,
                          const ViewPass& pass, PackedRun& packed_run) {
  const Viewer& viewer = pass.viewer;
  const ReplicationSchema& schema = viewer.schema();
  const CompiledInterest::Ring ring =
      viewer.origin() ? viewer.interest().ring_of(group.period) : CompiledInterest::Ring{};
  const PartMask watched = ring.parts & ~schema.layout.owner_parts;
  const Position origin = viewer.origin().value_or(Position{});
  const UserId user = viewer.user();
  const PartMask parts = group.parts;
  const FrameNumber acknowledged = group.acknowledged;
  const SlotIndex last_slot = entities.slots() - 1;
  const Encoder::PreparedRequest prepared = packed_run.prepared;
  const Encoder& encoder = pass.scratch.encoder;
  const GroupMember* const members = &group.members[first];
  std::uint64_t* const contents = &packed_run.contents[first];
  std::uint64_t taken = 0;
  std::uint64_t uncertain = 0;
  std::uint64_t common = 0;
  std::uint64_t unchanged = 0;
  for (std::size_t member_index = std::min(PackedRun::block, group.members.size() - first);
       member_index-- > 0;) {
    const SlotIndex slot = std::min(members[member_index].slot, last_slot);
    const EntityCache::Entry& entity = entities[slot];
    const DVec3 offset = schema.offset(origin, entity.position);
    const double squared_distance = dot(offset, offset);
    const int is_uncertain = int{squared_distance <= ring.inner} | int{squared_distance > ring.outer} |
                             int{!entity.is_plain} | int{entity.owner == user} |
                             int{(entity.parts & watched) != parts} |
                             int{members[member_index].joined > acknowledged};
    const Encoder::Record record = encoder.cached_update(prepared, slot);
    contents[member_index] = record.content;
    taken += taken + std::uint64_t{members[member_index].slot != no_slot};
    uncertain += uncertain + static_cast<std::uint64_t>(is_uncertain);
    common += common + std::uint64_t{record.format == prepared.common};
    unchanged += unchanged + std::uint64_t{record.format == Encoder::unchanged};
  }
  const std::uint64_t plain = taken & ~uncertain;
  return {taken & uncertain, plain & common, plain & ~common & ~unchanged};
}

void each_member_index(std::size_t first, std::uint64_t mask, const auto& visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<MemberIndex>(first + std::countr_zero(mask)));
}

}  // namespace

void ClientView::take_turns(const ViewPass& pass) {
  SendScratch& scratch = pass.scratch;
  scratch.slow_members.clear();
  scratch.packed_runs.clear();
  groups_.each_due(pass.round, [&](AckGroupIndex index) {
    if (groups_[index].size != 0 && groups_.begin_turn(index, pass.round.frame)) take_turn(index, pass);
  });
  if (!pass.viewer.needs_full_scan()) return;
  for (AckGroupIndex index = 0; index < groups_.all().size(); ++index) {
    groups_[index].each_member([&](MemberIndex member_index, const GroupMember& member) {
      if (!scratch.search_results.is_known(member.slot))
        scratch.slow_members.push_back({index, member_index});
      scratch.search_results.set_known(member.slot);
    });
  }
}

void ClientView::take_turn(AckGroupIndex index, const ViewPass& pass) {
  AckGroup& group = groups_[index];
  SendScratch& scratch = pass.scratch;
  PackedRun& packed_run = scratch.packed_runs.open(index, group);
  const SlotIndex none = entities_->slots();
  for (const GroupMember& member : group.members)
    scratch.search_results.set_known(std::min(member.slot, none));
  if (!pass.viewer.interest().is_rings) {
    return group.each_member([&](MemberIndex member_index, const GroupMember& member) {
      prefetch_memory(&(*entities_)[member.slot]);
      scratch.slow_members.push_back({index, member_index});
    });
  }
  for (std::size_t first = 0; first < group.members.size(); first += PackedRun::block) {
    const BlockMasks masks = classify_block(group, first, *entities_, pass, packed_run);
    packed_run.present[first / PackedRun::block] = masks.common;
    each_member_index(first, masks.uncertain | masks.uncommon, [&](MemberIndex member_index) {
      entities_->prefetch_values(group.members[member_index].slot);
      if (((masks.uncertain >> (member_index - first)) & 1U) != 0)
        groups_.prefetch_groups_of(group.members[member_index].slot);
      scratch.slow_members.push_back({index, member_index});
    });
  }
}

void ClientView::evaluate(GroupPosition place, const ViewPass& pass) {
  AckGroup& group = groups_[place.group];
  const GroupMember member = groups_[place];
  const Relevance relevance = pass.viewer.relevance_of(member.slot, true, pass.round);
  // A teleport does not wait for the group's turn.
  const bool may_wait = relevance.due != 0 || !(*entities_)[member.slot].has_teleported;
  if (may_wait && group.suits(relevance) &&
      (group.latest != pass.round.frame || send_member(group, place, member, pass.scratch)))
    return;
  group.remove(place.member_index);
  const FrameNumber base = relevance.wanted == group.parts ? group.base_of(member) : 0;
  if (!may_wait || !join({member.slot, member.handle, base}, relevance, pass))
    evaluate(ungroup(groups_[place.group], member), pass);
}

bool ClientView::join(GroupMember member, const Relevance& relevance, const ViewPass& pass) {
  const FrameNumber frame = pass.round.frame;
  // One that the client lacks cannot wait for the group's turn.
  if (relevance.wanted == 0 || !relevance.has_one_rate || frame < congested_until_ ||
      (member.base == 0 && relevance.due == 0))
    return false;
  const std::optional<AckGroupIndex> index =
      groups_.index_for(member.slot, relevance.wanted, relevance.period);
  if (!index || groups_[*index].is_full()) return false;
  AckGroup& group = groups_[*index];
  // An empty one has let its turn pass.
  if (relevance.due != 0 && groups_.begin_turn(*index, frame)) pass.scratch.packed_runs.open(*index, group);
  const GroupPosition place{*index, group.vacant_member_index()};
  member.joined = frame;
  if (group.latest == frame && !send_member(group, place, member, pass.scratch)) return false;
  group.add(place.member_index, member);
  return true;
}

Row ClientView::ungroup(const AckGroup& group, const GroupMember& member) {
  const FrameNumber base = group.base_of(member);
  return ungrouped_.add(
      {.parts = group.parts,
       .slot = member.slot,
       .handle = member.handle,
       .since = entities_->frame(),
       .sent = std::max(group.latest, base),
       .stage = base == 0 ? UngroupedEntity::Stage::entering : UngroupedEntity::Stage::in_view,
       // It will not hear what becomes of the group's turns.
       .is_due_now = group.latest > base},
      base);
}

std::vector<Row> ClientView::ungroup_all() {
  std::vector<Row> rows;
  for (const AckGroup& group : groups_.all())
    group.each_member([&](MemberIndex /*member_index*/, const GroupMember& member) {
      rows.push_back(ungroup(group, member));
    });
  groups_.clear();
  return rows;
}

}  // namespace shardless::gateway
