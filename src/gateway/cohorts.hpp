#pragma once

#include "gateway/handles.hpp"
#include "gateway/viewer.hpp"
#include "replicate/dialogue.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless::gateway {

/// A member's place in its cohort, and in the client's roster of that.
using SeatIndex = std::uint16_t;

struct Member {
  static constexpr FrameNumber never = UINT32_MAX;

  /// None for a vacant seat.
  SlotIndex slot = no_slot;
  Handle handle = 0;
  /// The frame as of which the client was known to have it when it joined, or 0 for none.
  FrameNumber base = 0;
  /// The cohort's turns count for it from this frame on.
  FrameNumber joined = 0;
  /// The first turn that has told the client its seat, and is not known to be lost.
  FrameNumber announced = never;
};

/// Entities of one client's view that have the same parts, and their turns in the same frames. They are sent
/// and acknowledged together, so a turn reads one short list and writes nothing for any of them.
struct alignas(cache_line) Cohort {
  bool suits(const Verdict& verdict) const {
    return verdict.wanted == parts && verdict.period == period && verdict.is_even;
  }
  /// The frame as of which the client is known to have it, or 0.
  FrameNumber base_of(const Member& member) const {
    return acknowledged >= member.joined ? acknowledged : member.base;
  }
  /// Changes up to this frame need not be sent in the present turn.
  FrameNumber sent_of(const Member& member) const {
    return std::max(base_of(member), covered >= member.joined ? covered : 0);
  }
  bool is_full() const { return size == replicate::max_seats; }
  /// The seat that `add` takes.
  SeatIndex vacant_seat() const;
  void add(SeatIndex seat, Member member);
  void remove(SeatIndex seat);
  /// Calls `visit(seat, member)`.
  void each_member(const auto& visit) const {
    for (std::size_t seat = 0; seat < seats.size(); ++seat) {
      if (seats[seat].slot != no_slot) visit(static_cast<SeatIndex>(seat), seats[seat]);
    }
  }

  /// The last is not vacant.
  std::pmr::vector<Member> seats;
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
  bool is_pressing = false;
};

using CohortIndex = std::uint16_t;

struct Place {
  CohortIndex cohort = 0;
  SeatIndex seat = 0;
};

/// One client's cohorts, and their turns whose fate is open.
class Cohorts {
 public:
  explicit Cohorts(std::pmr::memory_resource& memory) : cohorts_(&memory) {}

  Cohort& operator[](CohortIndex index) { return cohorts_[index]; }
  const Member& operator[](Place place) const { return cohorts_[place.cohort].seats[place.seat]; }
  std::span<const Cohort> all() const { return cohorts_; }
  /// Whether one has been refused for lack of room.
  bool is_full() const { return is_full_; }
  void clear();

  /// None if the period is too long or there are too many. Other cohorts may move in memory.
  std::optional<CohortIndex> index_for(SlotIndex slot, PartMask parts, std::uint32_t period);
  /// It passes over the cohorts whose latest turn was in `except`.
  std::optional<Place> find(SlotIndex slot, FrameNumber except = UINT32_MAX) const;

  /// Calls `visit(index)` for those whose turn it is or that are pressing, for some twice.
  void each_due(const Beat& beat, const auto& visit) const {
    for (const Series& series : series_) {
      std::uint32_t phase = (series.period - (beat.frame % series.period)) % series.period;
      for (std::uint32_t left = std::min<std::uint32_t>(beat.frames, series.period); left > 0; --left) {
        visit(static_cast<CohortIndex>(series.first + phase));
        phase = phase + 1 == series.period ? 0 : phase + 1;
      }
    }
    for (const CohortIndex index : pressing_) visit(index);
  }
  /// Returns false if it has had one in this frame.
  bool begin_turn(CohortIndex index, FrameNumber frame);
  void end_turns(FrameNumber frame);
  /// Some of what was sent in that frame.
  void on_lost(FrameNumber frame);
  /// All that was sent before this frame has been acknowledged or lost.
  void on_settled(FrameNumber frame);

  // These bring into the cache what a beat will need. The second needs what the first has fetched.
  void fetch_cohorts(const Beat& beat) const;
  void fetch_members(const Beat& beat) const;
  /// The cohorts that the slot may be in.
  void fetch_cohorts_of(SlotIndex slot) const;

 private:
  static constexpr std::uint32_t max_period = 128;
  static constexpr std::size_t max_series = 32;

  /// As many cohorts as the period has frames. An entity's is that of its slot modulo the period.
  struct Series {
    CohortIndex index_of(SlotIndex slot) const { return static_cast<CohortIndex>(first + (slot % period)); }

    PartMask parts;
    std::uint32_t period;
    CohortIndex first;
  };
  struct Turn {
    FrameNumber frame = 0;
    CohortIndex cohort = 0;
    bool is_complete = false;
    bool is_lost = false;
  };

  std::pmr::vector<Cohort> cohorts_;
  bool is_full_ = false;
  absl::InlinedVector<CohortIndex, 8> pressing_;
  /// The quickest first.
  absl::InlinedVector<Series, 6> series_;
  /// The oldest first.
  absl::InlinedVector<Turn, 32> turns_;
};

}  // namespace shardless::gateway
