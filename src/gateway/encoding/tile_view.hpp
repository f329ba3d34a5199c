#pragma once

#include "gateway/interest/tile_matcher.hpp"

namespace shardless::gateway {

/// The seats of one tile that one client is sent alike, and what it has of them.
///
/// A *pass* sends what has changed since the one before. Mostly it takes one frame, but a short budget can
/// spread it over several.
struct alignas(32) TileView {
  /// The frame as of which the client has the seat's values, or 0 if it must be sent whole.
  FrameNumber base_of(unsigned seat) const {
    if ((whole & seat_bit(seat)) != 0) return 0;
    return (late & seat_bit(seat)) != 0 ? late_base : base;
  }
  /// Whether the client may know of the entity.
  bool is_told(unsigned seat) const { return ((late | ~whole) & seat_bit(seat)) != 0; }
  /// The client has these only as of that frame.
  void fall_behind(SeatMask seats, FrameNumber frame) {
    if ((seats & ~whole) == 0) return;
    late_base = (late & ~whole) != 0 ? std::min(late_base, frame) : frame;
    late |= seats & ~whole;
  }

  SeatMask held = 0;
  /// To be sent, unless they turn out not to have changed since their base.
  SeatMask owed = 0;
  /// Those for which `base` does not hold, until an update of theirs is acknowledged. Of those that are
  /// `whole`, it marks the ones that the client has been told of.
  SeatMask late = 0;
  /// Sent whole until that is acknowledged.
  SeatMask whole = 0;
  /// Those whose handle the client has been told, so that a packed run need not name them.
  SeatMask bound = 0;
  /// Those whose bit in `bound` is not acknowledged. At first the client may remember another tile's.
  SeatMask unconfirmed = UINT64_MAX;
  Delivery delivery;
  /// The last pass began then, and the last that is settled.
  FrameNumber passed = 0;
  FrameNumber base = 0;
  FrameNumber late_base = 0;
  /// The serial of its last entry in the client's `SentLog`.
  std::uint32_t logged = 0;
  TileIndex tile : 26 = no_tile;
  /// It is served in the next round, whether or not that is its turn.
  bool is_waiting : 1 = false;
  bool wants_pass : 1 = false;
  bool is_in_pass : 1 = false;
  /// It holds one entity that is too large for a packet, and takes no other.
  bool is_alone : 1 = false;
  /// That entity is on its way in a message.
  bool is_in_message : 1 = false;
  /// For how many rounds the budget has deferred it.
  std::uint16_t waited = 0;
  std::uint16_t series = 0;
};

}  // namespace shardless::gateway
