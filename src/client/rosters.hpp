#pragma once

#include "replicate/dialogue.hpp"

namespace shardless::client_side {

/// The handles that the seats of a gateway's rolls stand for.
class Rosters {
 public:
  /// Takes note, unless a later section has given the seat away.
  void announce(std::size_t roster, std::size_t seat, std::uint32_t handle, std::uint64_t tick) {
    if (roster >= rosters_.size()) rosters_.resize(roster + 1);
    std::vector<Seat>& seats = rosters_[roster];
    if (seat >= seats.size()) seats.resize(seat + 1);
    if (tick > seats[seat].tick) seats[seat] = {tick, handle};
  }

  /// None if it has been announced only since that tick, or never.
  std::optional<std::uint32_t> handle_at(std::size_t roster, std::size_t seat, std::uint64_t tick) const {
    if (roster >= rosters_.size() || seat >= rosters_[roster].size()) return std::nullopt;
    const Seat& taken = rosters_[roster][seat];
    return taken.tick != 0 && taken.tick < tick ? std::optional{taken.handle} : std::nullopt;
  }

 private:
  struct Seat {
    std::uint64_t tick = 0;
    std::uint32_t handle = 0;
  };

  std::vector<std::vector<Seat>> rosters_;
};

}  // namespace shardless::client_side
