#pragma once

#include "gateway/entity_cache.hpp"
#include "protocol/format/message_kinds.hpp"

#include <boost/align/aligned_allocator.hpp>

namespace shardless::gateway {

/// One bit for each seat of a tile.
using SeatMask = std::uint64_t;

constexpr SeatMask seat_bit(unsigned seat) { return SeatMask{1} << seat; }

/// Without a target that has the instruction, `std::popcount` is a call into a shared library.
constexpr unsigned count_of(SeatMask seats) {
  seats -= (seats >> 1U) & (UINT64_MAX / 3);
  seats = (seats & (UINT64_MAX / 5)) + ((seats >> 2U) & (UINT64_MAX / 5));
  return static_cast<unsigned>((((seats + (seats >> 4U)) & (UINT64_MAX / 17)) * (UINT64_MAX / 255)) >> 56U);
}

[[gnu::always_inline]] inline void each_seat(SeatMask seats, const auto& visit) {
  for (; seats != 0; seats &= seats - 1) visit(static_cast<unsigned>(std::countr_zero(seats)));
}

/// Those of the seats for which `holds(seat)`.
SeatMask seats_where(SeatMask seats, const auto& holds) {
  SeatMask found = 0;
  each_seat(seats, [&](unsigned seat) { found |= SeatMask{holds(seat)} << seat; });
  return found;
}

/// Up to 64 entities, with what interests test of them side by side.
class Tile {
 public:
  /// Each array has room for a multiple of so many seats, which any vector divides.
  static constexpr unsigned granule = 8;

  /// Seats the entity, or brings what is kept of it up to date.
  void put(unsigned seat, const EntityCache& entities, SlotIndex slot, const Position& position) {
    if (seat >= capacity_) grow(seat);
    const EntityCache::Entry& entity = entities[slot];
    for (unsigned axis = 0; axis < 3; ++axis)
      coordinates_[(axis * capacity_) + seat] = position[static_cast<int>(axis)];
    slots_[seat] = slot;
    owners_[seat] = entity.owner.value;
    const auto set = [seat](SeatMask& mask, bool is_set) {
      mask = (mask & ~seat_bit(seat)) | (SeatMask{is_set} << seat);
    };
    set(taken, true);
    set(placed, entity.is_placed);
    set(always_relevant, entity.is_always_relevant);
    set(with_second_owner, entity.has_second_owner);
    set(oversized, entity.is_oversized);
  }

  /// A seat that is not taken names the last that had it.
  SlotIndex slot(unsigned seat) const { return slots_[seat]; }
  const double* coordinates(unsigned axis) const {
    return coordinates_.data() + (std::size_t{axis} * capacity_);
  }
  const std::uint64_t* owners() const { return owners_.data(); }

  SeatMask taken = 0;
  // These mean nothing for the other seats.
  SeatMask placed = 0;
  SeatMask always_relevant = 0;
  SeatMask with_second_owner = 0;
  SeatMask oversized = 0;

 private:
  template <class Number>
  using Aligned = std::vector<Number, boost::alignment::aligned_allocator<Number, cache_line>>;

  void grow(unsigned seat) {
    const unsigned capacity = std::max(granule, std::bit_ceil(seat + 1));
    Aligned<double> wider(std::size_t{3} * capacity);
    for (unsigned axis = 0; axis < 3; ++axis)
      std::copy_n(coordinates(axis), capacity_, &wider[std::size_t{axis} * capacity]);
    coordinates_ = std::move(wider);
    capacity_ = capacity;
    slots_.resize(capacity);
    owners_.resize(capacity);
  }

  unsigned capacity_ = 0;
  Aligned<double> coordinates_;
  std::vector<SlotIndex> slots_;
  Aligned<std::uint64_t> owners_;
};

}  // namespace shardless::gateway
