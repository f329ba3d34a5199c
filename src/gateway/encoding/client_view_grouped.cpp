// The calls of `ClientView` for the entities that are in groups.

#include "gateway/encoding/client_view.hpp"

namespace shardless::gateway {
namespace {

/// Returns false if it is too large to go with the others.
bool send_member(AckGroup& group, GroupPosition place, const GroupMember& member, SendScratch& bench) {
  PackedRun& packed_run = bench.packed_runs.of(place.group);
  const Encoder::Need& usual = packed_run.style.need;
  const Encoder::Need own{group.parts, group.base_of(member), group.sent_of(member), group.period};
  Encoder::Record record{.format = Encoder::unknown};
  // What suits a client that is further behind will do.
  if (usual.base != 0 && own.base >= usual.base) record = bench.encoder.news(packed_run.style, member.slot);
  if (record.format == packed_run.style.usual) {
    packed_run.add(place.member_index, record.content);
    return true;
  }
  if (record.format == Encoder::unknown || member.joined > group.acknowledged)
    record = bench.encoder.news(bench.encoder.style_for(own), member.slot);
  if (record.is_written()) bench.writer.add_member(member.handle, record);
  if (record.format == Encoder::on_its_way) group.relies_on_earlier = true;
  return record.format != Encoder::too_large;
}

/// Masks of the member indices in one block.
struct Sorting {
  /// Those who may not belong in the group any more, or have not had its acknowledged turn.
  std::uint64_t doubtful = 0;
  /// Of the rest, those whose usual record another client has needed.
  std::uint64_t usual = 0;
  /// The others, unless they are known not to have changed.
  std::uint64_t unusual = 0;
};

/// Nearly all of a crowd's updates pass through this loop, so it has no branch and no store to a place that
/// depends on a load: either would keep the processor from overlapping the members.
Sorting sort_block(const AckGroup& group, std::size_t first, const EntityCache& entity_cache,
                   const ViewPass& look, PackedRun& packed_run) {
  const Viewer& viewer = look.viewer;
  const ReplicationSchema& replication_schema = viewer.replication_schema();
  const CompiledInterest::Ring ring =
      viewer.origin() ? viewer.compiled_interest().ring_of(group.period) : CompiledInterest::Ring{};
  const PartMask watched = ring.parts & ~replication_schema.layout.owner_parts;
  const Position origin = viewer.origin().value_or(Position{});
  const UserId user = viewer.user();
  const PartMask parts = group.parts;
  const FrameNumber acknowledged = group.acknowledged;
  const SlotIndex last_slot = entity_cache.slots() - 1;
  const Encoder::Style style = packed_run.style;
  const Encoder& encoder = look.bench.encoder;
  const GroupMember* const members = &group.member_indices[first];
  std::uint64_t* const contents = &packed_run.contents[first];
  std::uint64_t taken = 0;
  std::uint64_t doubtful = 0;
  std::uint64_t usual = 0;
  std::uint64_t unchanged = 0;
  for (std::size_t member_index = std::min(PackedRun::block, group.member_indices.size() - first);
       member_index-- > 0;) {
    const SlotIndex slot = std::min(members[member_index].slot, last_slot);
    const EntityCache::Outline& entity = entity_cache[slot];
    const DVec3 offset = replication_schema.offset(origin, entity.position);
    const double squared_distance = dot(offset, offset);
    const int doubts = int{squared_distance <= ring.inner} | int{squared_distance > ring.outer} |
                       int{!entity.is_plain} | int{entity.owner == user} |
                       int{(entity.parts & watched) != parts} |
                       int{members[member_index].joined > acknowledged};
    const Encoder::Record record = encoder.recall(style, slot);
    contents[member_index] = record.content;
    taken += taken + std::uint64_t{members[member_index].slot != no_slot};
    doubtful += doubtful + static_cast<std::uint64_t>(doubts);
    usual += usual + std::uint64_t{record.format == style.usual};
    unchanged += unchanged + std::uint64_t{record.format == Encoder::unchanged};
  }
  const std::uint64_t plain = taken & ~doubtful;
  return {taken & doubtful, plain & usual, plain & ~usual & ~unchanged};
}

void each_member_index(std::size_t first, std::uint64_t mask, const auto& visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<MemberIndex>(first + std::countr_zero(mask)));
}

}  // namespace

void ClientView::take_turns(const ViewPass& look) {
  SendScratch& bench = look.bench;
  bench.stragglers.clear();
  bench.packed_runs.clear();
  groups_.each_due(look.beat, [&](AckGroupIndex index) {
    if (groups_[index].size != 0 && groups_.begin_turn(index, look.beat.frame)) take_turn(index, look);
  });
  if (!look.viewer.has_jumped()) return;
  for (AckGroupIndex index = 0; index < groups_.all().size(); ++index) {
    groups_[index].each_member([&](MemberIndex member_index, const GroupMember& member) {
      if (!bench.search_results.is_known(member.slot)) bench.stragglers.push_back({index, member_index});
      bench.search_results.set_known(member.slot);
    });
  }
}

void ClientView::take_turn(AckGroupIndex index, const ViewPass& look) {
  AckGroup& group = groups_[index];
  SendScratch& bench = look.bench;
  PackedRun& packed_run = bench.packed_runs.open(index, group);
  const SlotIndex none = entity_cache_->slots();
  for (const GroupMember& member : group.member_indices)
    bench.search_results.set_known(std::min(member.slot, none));
  if (!look.viewer.compiled_interest().is_rings) {
    return group.each_member([&](MemberIndex member_index, const GroupMember& member) {
      fetch_ahead(&(*entity_cache_)[member.slot]);
      bench.stragglers.push_back({index, member_index});
    });
  }
  for (std::size_t first = 0; first < group.member_indices.size(); first += PackedRun::block) {
    const Sorting sorting = sort_block(group, first, *entity_cache_, look, packed_run);
    packed_run.present[first / PackedRun::block] = sorting.usual;
    each_member_index(first, sorting.doubtful | sorting.unusual, [&](MemberIndex member_index) {
      entity_cache_->fetch_values(group.member_indices[member_index].slot);
      if (((sorting.doubtful >> (member_index - first)) & 1U) != 0)
        groups_.fetch_groups_of(group.member_indices[member_index].slot);
      bench.stragglers.push_back({index, member_index});
    });
  }
}

void ClientView::look_at(GroupPosition place, const ViewPass& look) {
  AckGroup& group = groups_[place.group];
  const GroupMember member = groups_[place];
  const Relevance verdict = look.viewer.judge(member.slot, true, look.beat);
  // A teleport does not wait for the group's turn.
  const bool may_wait = verdict.due != 0 || !(*entity_cache_)[member.slot].has_teleported;
  if (may_wait && group.suits(verdict) &&
      (group.latest != look.beat.frame || send_member(group, place, member, look.bench)))
    return;
  group.remove(place.member_index);
  const FrameNumber base = verdict.wanted == group.parts ? group.base_of(member) : 0;
  if (!may_wait || !join({member.slot, member.handle, base}, verdict, look))
    look_at(make_holding(groups_[place.group], member), look);
}

bool ClientView::join(GroupMember member, const Relevance& verdict, const ViewPass& look) {
  const FrameNumber frame = look.beat.frame;
  // One that the client lacks cannot wait for the group's turn.
  if (verdict.wanted == 0 || !verdict.is_even || frame < strained_until_ ||
      (member.base == 0 && verdict.due == 0))
    return false;
  const std::optional<AckGroupIndex> index = groups_.index_for(member.slot, verdict.wanted, verdict.period);
  if (!index || groups_[*index].is_full()) return false;
  AckGroup& group = groups_[*index];
  // An empty one has let its turn pass.
  if (verdict.due != 0 && groups_.begin_turn(*index, frame)) look.bench.packed_runs.open(*index, group);
  const GroupPosition place{*index, group.vacant_member_index()};
  member.joined = frame;
  if (group.latest == frame && !send_member(group, place, member, look.bench)) return false;
  group.add(place.member_index, member);
  return true;
}

Row ClientView::make_holding(const AckGroup& group, const GroupMember& member) {
  const FrameNumber base = group.base_of(member);
  return holdings_.add({.parts = group.parts,
                        .slot = member.slot,
                        .handle = member.handle,
                        .since = entity_cache_->frame(),
                        .sent = std::max(group.latest, base),
                        .stage = base == 0 ? UngroupedEntity::Stage::entering : UngroupedEntity::Stage::held,
                        // It will not hear what becomes of the group's turns.
                        .is_pressing = group.latest > base},
                       base);
}

std::vector<Row> ClientView::disband() {
  std::vector<Row> rows;
  for (const AckGroup& group : groups_.all())
    group.each_member([&](MemberIndex /*member_index*/, const GroupMember& member) {
      rows.push_back(make_holding(group, member));
    });
  groups_.clear();
  return rows;
}

}  // namespace shardless::gateway
