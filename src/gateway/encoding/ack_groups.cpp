#include "gateway/encoding/ack_groups.hpp"

#include "transport/huge_pool.hpp"

namespace shardless::gateway {
namespace {

/// The processor follows a longer list by itself.
void fetch_start_of(std::span<const GroupMember> members) {
  fetch_ahead(members.data(), std::min(members.size_bytes(), 16 * cache_line));
}

/// Leaves no member index vacant. The client may pass over what comes late for a member index that has
/// changed hands, so all join anew.
void close_ranks(AckGroup& group, FrameNumber frame) {
  std::pmr::vector<GroupMember> member_indices{group.member_indices.get_allocator()};
  member_indices.reserve(group.size);
  group.each_member([&](MemberIndex /*member_index*/, const GroupMember& member) {
    member_indices.push_back({member.slot, member.handle, group.base_of(member), frame});
  });
  group.member_indices = std::move(member_indices);
}

}  // namespace

MemberIndex AckGroup::vacant_member_index() const {
  if (size == member_indices.size()) return size;
  return static_cast<MemberIndex>(std::ranges::find(member_indices, no_slot, &GroupMember::slot) -
                                  member_indices.begin());
}

void AckGroup::add(MemberIndex member_index, GroupMember member) {
  // The client has it from no sooner than it has the others.
  if (member.base >= latest && acknowledged != 0 && size != 0) member.joined = 0;
  if (member_index == member_indices.capacity())
    member_indices.reserve(transport::HugePool::rounded((member_indices.size() + 1) * sizeof member) /
                           sizeof member);
  if (member_index == member_indices.size()) member_indices.emplace_back();
  member_indices[member_index] = member;
  ++size;
}

void AckGroup::remove(MemberIndex member_index) {
  member_indices[member_index] = {};
  --size;
  while (!member_indices.empty() && member_indices.back().slot == no_slot) member_indices.pop_back();
  if (member_indices.capacity() > 4 * (member_indices.size() + 4))
    member_indices = {member_indices, member_indices.get_allocator()};
}

void AckGroups::clear() {
  groups_.clear();
  is_full_ = false;
  pressing_.clear();
  series_.clear();
  turns_.clear();
}

std::optional<AckGroupIndex> AckGroups::index_for(SlotIndex slot, PartMask parts, std::uint32_t period) {
  for (const Series& series : series_) {
    if (series.period == period && series.parts == parts) return series.index_of(slot);
  }
  if (period > max_period) return std::nullopt;
  if (series_.size() == max_series || groups_.size() + period > protocol::max_group_tables) {
    is_full_ = true;
    return std::nullopt;
  }
  const Series series{parts, period, static_cast<AckGroupIndex>(groups_.size())};
  series_.insert(std::ranges::upper_bound(series_, period, {}, &Series::period), series);
  groups_.reserve(groups_.size() + period);
  for (std::uint32_t phase = 0; phase < period; ++phase)
    groups_.push_back({.member_indices = std::pmr::vector<GroupMember>{groups_.get_allocator()},
                       .parts = parts,
                       .period = static_cast<std::uint8_t>(period)});
  return series.index_of(slot);
}

std::optional<GroupPosition> AckGroups::find(SlotIndex slot, FrameNumber except) const {
  for (const Series& series : series_) {
    const AckGroupIndex index = series.index_of(slot);
    if (groups_[index].latest == except) continue;
    const std::span<const GroupMember> member_indices{groups_[index].member_indices};
    fetch_start_of(member_indices);
    if (const auto found = std::ranges::find(member_indices, slot, &GroupMember::slot);
        found != member_indices.end())
      return GroupPosition{index, static_cast<MemberIndex>(found - member_indices.begin())};
  }
  return std::nullopt;
}

bool AckGroups::begin_turn(AckGroupIndex index, FrameNumber frame) {
  AckGroup& group = groups_[index];
  if (group.latest == frame) return false;
  if (group.member_indices.size() > std::size_t{3} * (group.size + 4U)) close_ranks(group, frame);
  group.covered = std::exchange(group.is_pressing, false) ? 0 : group.latest;
  group.latest = frame;
  group.relies_on_earlier = false;
  turns_.push_back({frame, index});
  return true;
}

void AckGroups::end_turns(FrameNumber frame) {
  pressing_.clear();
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
    for (GroupMember& member : group.member_indices) {
      if (member.announced == turn->frame) member.announced = GroupMember::never;
    }
    // A complete turn that is on its way makes up for it.
    if (group.complete <= turn->frame && !std::exchange(group.is_pressing, true))
      pressing_.push_back(turn->group);
  }
  turns_.erase(turns_.begin(), turn);
}

void AckGroups::fetch_groups(const SendRound& beat) const {
  each_due(beat, [&](AckGroupIndex index) { fetch_ahead(&groups_[index]); });
  for (const Turn& turn : std::span{turns_.data(), std::min(turns_.size(), series_.size())})
    fetch_ahead(&groups_[turn.group]);
}

void AckGroups::fetch_members(const SendRound& beat) const {
  each_due(beat, [&](AckGroupIndex index) { fetch_start_of(groups_[index].member_indices); });
}

void AckGroups::fetch_groups_of(SlotIndex slot) const {
  for (const Series& series : series_) fetch_ahead(&groups_[series.index_of(slot)]);
}

}  // namespace shardless::gateway
