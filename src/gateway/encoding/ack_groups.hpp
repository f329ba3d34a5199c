#pragma once

#include "gateway/encoding/handles.hpp"
#include "gateway/interest/viewer.hpp"
#include "protocol/format/message_kinds.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless::gateway {

/// A member's place in its group, and in the client's table of that group.
using MemberIndex = std::uint16_t;

struct GroupMember {
  static constexpr FrameNumber never = UINT32_MAX;

  /// `no_slot` if this index is vacant.
  SlotIndex slot = no_slot;
  Handle handle = 0;
  /// The frame as of which the client was known to have it when it joined, or 0 for none.
  FrameNumber base = 0;
  /// The group's turns count for it from this frame on.
  FrameNumber joined = 0;
  /// The first turn that has told the client its member index, and is not known to be lost.
  FrameNumber announced = never;
};

/// Entities of one client's view that have the same parts, and their turns in the same frames. They are sent
/// and acknowledged together, so a turn reads one short list and writes nothing for any of them.
struct alignas(cache_line) AckGroup {
  bool suits(const Relevance& relevance) const {
    return relevance.wanted == parts && relevance.period == period && relevance.has_one_rate;
  }
  /// The frame as of which the client is known to have it, or 0.
  FrameNumber base_of(const GroupMember& member) const {
    return acknowledged >= member.joined ? acknowledged : member.base;
  }
  /// Changes up to this frame need not be sent in the present turn.
  FrameNumber sent_of(const GroupMember& member) const {
    return std::max(base_of(member), covered >= member.joined ? covered : 0);
  }
  bool is_full() const { return size == protocol::max_group_size; }
  /// The member index that `add` takes.
  MemberIndex vacant_member_index() const;
  void add(MemberIndex member_index, GroupMember member);
  void remove(MemberIndex member_index);
  /// Calls `visit(member_index, member)`.
  void each_member(const auto& visit) const {
    for (std::size_t member_index = 0; member_index < members.size(); ++member_index) {
      if (members[member_index].slot != no_slot)
        visit(static_cast<MemberIndex>(member_index), members[member_index]);
    }
  }

  /// The last is not vacant.
  std::pmr::vector<GroupMember> members;
  PartMask parts = 0;
  // Frames of its turns.
  FrameNumber latest = 0;
  /// The one before that, or 0 if the latest had to send all again.
  FrameNumber covered = 0;
  /// The last that relied on no other.
  FrameNumber complete = 0;
  FrameNumber acknowledged = 0;
  /// How many members it has.
  std::uint16_t size = 0;
  std::uint8_t period = 1;
  /// Whether the latest turn has left out something that is only on its way.
  bool relies_on_earlier = false;
  /// A turn was lost, so only a complete one proves anything.
  bool is_broken = false;
  /// It does not wait for its turn, and then sends all that is not acknowledged.
  bool is_due_now = false;
};

using AckGroupIndex = std::uint16_t;

struct GroupPosition {
  AckGroupIndex group = 0;
  MemberIndex member_index = 0;
};

/// One client's groups, and their turns that are neither acknowledged nor lost yet.
class AckGroups {
 public:
  explicit AckGroups(std::pmr::memory_resource& memory) : groups_(&memory) {}

  AckGroup& operator[](AckGroupIndex index) { return groups_[index]; }
  const GroupMember& operator[](GroupPosition place) const {
    return groups_[place.group].members[place.member_index];
  }
  std::span<const AckGroup> all() const { return groups_; }
  /// Whether one has been refused for lack of room.
  bool is_full() const { return is_full_; }
  void clear();

  /// None if the period is too long or there are too many. Other groups may move in memory.
  std::optional<AckGroupIndex> index_for(SlotIndex slot, PartMask parts, std::uint32_t period);
  /// It passes over the groups whose latest turn was in `except`.
  std::optional<GroupPosition> find(SlotIndex slot, FrameNumber except = UINT32_MAX) const;

  /// Calls `visit(index)` for those whose turn it is or that are `is_due_now`, for some twice.
  void each_due(const SendRound& round, const auto& visit) const {
    for (const Series& series : series_) {
      std::uint32_t phase = (series.period - (round.frame % series.period)) % series.period;
      for (std::uint32_t left = std::min<std::uint32_t>(round.frames, series.period); left > 0; --left) {
        visit(static_cast<AckGroupIndex>(series.first + phase));
        phase = phase + 1 == series.period ? 0 : phase + 1;
      }
    }
    for (const AckGroupIndex index : due_now_) visit(index);
  }
  /// Returns false if it has had one in this frame.
  bool begin_turn(AckGroupIndex index, FrameNumber frame);
  void end_turns(FrameNumber frame);
  /// Some of what was sent in that frame.
  void on_lost(FrameNumber frame);
  /// All that was sent before this frame has been acknowledged or lost.
  void on_settled(FrameNumber frame);

  // These bring into the CPU's cache what a round will need. The second needs what the first has fetched.
  void prefetch_groups(const SendRound& round) const;
  void prefetch_members(const SendRound& round) const;
  /// The groups that the slot may be in.
  void prefetch_groups_of(SlotIndex slot) const;

 private:
  static constexpr std::uint32_t max_period = 128;
  static constexpr std::size_t max_series = 32;

  /// As many groups as the period has frames. An entity's is that of its slot modulo the period.
  struct Series {
    AckGroupIndex index_of(SlotIndex slot) const {
      return static_cast<AckGroupIndex>(first + (slot % period));
    }

    PartMask parts;
    std::uint32_t period;
    AckGroupIndex first;
  };
  struct Turn {
    FrameNumber frame = 0;
    AckGroupIndex group = 0;
    bool is_complete = false;
    bool is_lost = false;
  };

  std::pmr::vector<AckGroup> groups_;
  bool is_full_ = false;
  absl::InlinedVector<AckGroupIndex, 8> due_now_;
  /// The quickest first.
  absl::InlinedVector<Series, 6> series_;
  /// The oldest first.
  absl::InlinedVector<Turn, 32> turns_;
};

}  // namespace shardless::gateway
