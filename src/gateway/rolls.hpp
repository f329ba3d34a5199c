#pragma once

#include "gateway/cohorts.hpp"
#include "gateway/section_writer.hpp"

namespace shardless::gateway {

/// Those updates of one cohort's turn that have the usual form. They are sent in the order of their seats, so
/// that one bit stands for each handle.
struct Roll {
  /// One word of `present` covers so many seats.
  static constexpr std::size_t block = 64;

  void add(SeatIndex seat, std::uint64_t content) {
    present[seat / block] |= std::uint64_t{1} << (seat % block);
    if (seat >= contents.size()) contents.resize(seat + 1);
    contents[seat] = content;
  }

  CohortIndex cohort = 0;
  /// That of the members who have had its acknowledged turn.
  Encoder::Style style{};
  std::array<std::uint64_t, replicate::max_seats / block> present{};
  /// Of the records, by seat.
  std::vector<std::uint64_t> contents{};
};

/// The rolls of one client's beat. Each thread has one.
class Rolls {
 public:
  explicit Rolls(Encoder& encoder) : encoder_(&encoder) {}

  void clear() { used_ = 0; }
  /// For a cohort whose turn has just begun. Other rolls may move in memory.
  Roll& open(CohortIndex index, const Cohort& cohort);
  Roll& of(CohortIndex index) { return rolls_[places_[index]]; }

  /// After the plan and `writer.begin`.
  void write(Cohorts& cohorts, SectionWriter& writer);
  /// Calls `visit(member, record)` for those that are in a roll and not in the writer's piles.
  void each_written(const Cohorts& cohorts, const auto& visit) const {
    for (const Roll& roll : std::span{rolls_}.first(used_)) {
      cohorts.all()[roll.cohort].each_member([&](SeatIndex seat, const Member& member) {
        if (((roll.present[seat / Roll::block] >> (seat % Roll::block)) & 1U) != 0)
          visit(member, record_of(roll, seat));
      });
    }
  }

 private:
  /// Some seats of one block. The lowest bit of `present` is set, and stands for `first`.
  struct Stretch {
    std::size_t first;
    std::uint64_t present;
  };

  static Encoder::Record record_of(const Roll& roll, std::size_t seat) {
    return {roll.contents[seat], roll.style.habit->bits(), roll.style.usual};
  }
  void write(Roll& roll, Cohort& cohort, Stretch stretch, SectionWriter& writer) const;
  void write_run(const Roll& roll, Cohort& cohort, Stretch stretch, unsigned handle_bits,
                 BitWriter& out) const;

  Encoder* encoder_;
  /// Those beyond `used_` only keep their memory.
  std::vector<Roll> rolls_;
  std::size_t used_ = 0;
  /// Into `rolls_`, by cohort.
  std::array<std::uint16_t, replicate::max_rosters> places_{};
};

}  // namespace shardless::gateway
