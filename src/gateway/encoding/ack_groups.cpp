#include "gateway/encoding/ack_groups.hpp"

#include "transport/huge_pool.hpp"

namespace shardless::gateway {
namespace {

/// The processor follows a longer list by itself.
void prefetch_start_of(std::span<const GroupMember> members) {
  prefetch_memory(members.data(), std::min(members.size_bytes(), 16 * cache_line));
}

/// Closes the gaps between members. The client may skip a late update for an index that has been reassigned,
/// so all members join anew.
void compact(AckGroup& group, FrameNumber frame) {
  std::pmr::vector<GroupMember> members{group.members.get_allocator()};
  members.reserve(group.size);
  group.each_member([&](MemberIndex /*member_index*/, const GroupMember& member) {
    members.push_back({member.slot, member.handle, group.base_of(member), frame});
  });
  group.members = std::move(members);
}

}  // namespace

MemberIndex AckGroup::vacant_member_index() const {
  if (size == members.size()) return size;
  return static_cast<MemberIndex>(std::ranges::find(members, no_slot, &GroupMember::slot) - members.begin());
}

void AckGroup::add(MemberIndex member_index, GroupMember member) {
  // The client has it from no sooner than it has the others.
  if (member.base >= latest && acknowledged != 0 && size != 0) member.joined = 0;
  if (member_index == members.capacity())
    members.reserve(transport::HugePool::rounded((members.size() + 1) * sizeof member) / sizeof member);
  if (member_index == members.size()) members.emplace_back();
  members[member_index] = member;
  ++size;
}

void AckGroup::remove(MemberIndex member_index) {
  members[member_index] = {};
  --size;
  while (!members.empty() && members.back().slot == no_slot) members.pop_back();
  if (members.capacity() > 4 * (members.size() + 4)) members = {members, members.get_allocator()};
}

void AckGroups::clear() {
  groups_.clear();
  is_full_ = false;
  due_now_.clear();
  series_.clear();
  turns_.clear();
}

std::optional<AckGroupIndex> AckGroups::index_for(SlotIndex slot, PartMask parts, std::uint32_t period) {
  for (const Series& series : series_) {
    if (series.period == period && series.parts == parts) return series.index_of(slot);
  }
  if (period > max_period) return std::nullopt;
  if (series_.size() == max_series || groups_.size() + period > protocol::max_groups) {
    is_full_ = true;
    return std::nullopt;
  }
  const Series series{parts, period, static_cast<AckGroupIndex>(groups_.size())};
  series_.insert(std::ranges::upper_bound(series_, period, {}, &Series::period), series);
  groups_.reserve(groups_.size() + period);
  for (std::uint32_t phase = 0; phase < period; ++phase)
    groups_.push_back({.members = std::pmr::vector<GroupMember>{groups_.get_allocator()},
                       .parts = parts,
                       .period = static_cast<std::uint8_t>(period)});
  return series.index_of(slot);
}

std::optional<GroupPosition> AckGroups::find(SlotIndex slot, FrameNumber except) const {
  for (const Series& series : series_) {
    const AckGroupIndex index = series.index_of(slot);
    if (groups_[index].latest == except) continue;
    const std::span<const GroupMember> members{groups_[index].members};
    prefetch_start_of(members);
    if (const auto found = std::ranges::find(members, slot, &GroupMember::slot); found != members.end())
      return GroupPosition{index, static_cast<MemberIndex>(found - members.begin())};
  }
  return std::nullopt;
}

bool AckGroups::begin_turn(AckGroupIndex index, FrameNumber frame) {
  AckGroup& group = groups_[index];
  if (group.latest == frame) return false;
  if (group.members.size() > std::size_t{3} * (group.size + 4U)) compact(group, frame);
  group.covered = std::exchange(group.is_due_now, false) ? 0 : group.latest;
  group.latest = frame;
  group.relies_on_earlier = false;
  turns_.push_back({frame, index});
  return true;
}

void AckGroups::end_turns(FrameNumber frame) {
  due_now_.clear();
  for (auto turn = turns_.rbegin(); turn != turns_.rend() && turn->frame == frame; ++turn) {
    AckGroup& group = groups_[turn->group];
    turn->is_complete = group.covered == 0 || !group.relies_on_earlier;
    if (turn->is_complete) group.complete = frame;
  }
}

void AckGroups::on_lost(FrameNumber frame) {
  for (Turn& turn : std::ranges::equal_range(turns_, frame, {}, &Turn::frame)) turn.is_lost = true;
}

void AckGroups::on_settled(FrameNumber frame) {
  auto* turn = turns_.begin();
  for (; turn != turns_.end() && turn->frame < frame; ++turn) {
    AckGroup& group = groups_[turn->group];
    group.is_broken = turn->is_lost || (group.is_broken && !turn->is_complete);
    if (!group.is_broken) group.acknowledged = turn->frame;
    if (!turn->is_lost) continue;
    for (GroupMember& member : group.members) {
      if (member.announced == turn->frame) member.announced = GroupMember::never;
    }
    // A complete turn that is on its way makes up for it.
    if (group.complete <= turn->frame && !std::exchange(group.is_due_now, true))
      due_now_.push_back(turn->group);
  }
  turns_.erase(turns_.begin(), turn);
}

void AckGroups::prefetch_groups(const SendRound& round) const {
  each_due(round, [&](AckGroupIndex index) { prefetch_memory(&groups_[index]); });
  for (const Turn& turn : std::span{turns_.data(), std::min(turns_.size(), series_.size())})
    prefetch_memory(&groups_[turn.group]);
}

void AckGroups::prefetch_members(const SendRound& round) const {
  each_due(round, [&](AckGroupIndex index) { prefetch_start_of(groups_[index].members); });
}

void AckGroups::prefetch_groups_of(SlotIndex slot) const {
  for (const Series& series : series_) prefetch_memory(&groups_[series.index_of(slot)]);
}

}  // namespace shardless::gateway
