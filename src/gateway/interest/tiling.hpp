#pragma once

#include "gateway/interest/index_set.hpp"
#include "gateway/interest/send_round.hpp"
#include "gateway/interest/tile.hpp"
#include "gateway/interest/tiling_key.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless::gateway {

using TileIndex = std::uint32_t;
inline constexpr TileIndex no_tile = UINT32_MAX >> protocol::seat_bits;

struct Seat {
  TileIndex tile : 32 - protocol::seat_bits = no_tile;
  unsigned index : protocol::seat_bits = 0;
};

/// The tiles that all clients share for one rate and one way of searching. The entities of a tile have their
/// turns in the same frames. An entity gets a seat at once, but gives it up only in its turn, when every
/// client that holds the seat looks at it anyway.
class Tiling {
 public:
  /// Entities are due in at most so many shifts, which bounds what a client keeps for a slow rate.
  static constexpr std::uint32_t max_phases = 64;
  /// How far an entity may stray from its patch, as a share of that. Most that cross a border soon come back.
  static constexpr double slack = 1.0 / 16;

  /// What a search looks up.
  struct Bucket {
    EntityId space;
    /// A cell of the grid, or a value and 0.
    std::int64_t x = 0;
    std::int64_t y = 0;
    std::uint32_t phase = 0;
    bool is_in_all_spaces = false;

    friend bool operator==(const Bucket&, const Bucket&) = default;
    template <class State>
    friend State AbslHashValue(State state, const Bucket& of) {  // NOLINT(*-identifier-naming)
      const auto place = (static_cast<std::uint64_t>(of.y) * golden_gamma) + static_cast<std::uint64_t>(of.x);
      return State::combine(std::move(state), place + (std::uint64_t{of.phase} << 24U) + of.space.value);
    }
  };

  /// A square of a grid's cell. A crowded cell is divided, so that a search can leave out some of its tiles.
  struct Patch {
    /// The cell has two to this power along each side.
    std::uint8_t depth = 0;
    std::uint8_t x = 0;
    std::uint8_t y = 0;

    /// These are in cells, from the cell's corner. Half the side includes the slack.
    DVec2 centre() const { return (DVec2{x, y} + 0.5) * side(); }
    double half_side() const { return (0.5 + slack) * side(); }
    double side() const { return (256U >> depth) / 256.0; }
  };

  /// As of its last turn, its entities have the same parts, bucket and patch.
  struct SharedTile : Tile {
    /// Given up in this round.
    SeatMask vacated = 0;
    PartMask parts = 0;
    /// As of its last turn, none of its entities has changed after this frame.
    FrameNumber touched = 0;
    Bucket bucket;
    Patch patch;
    /// Its cell is divided otherwise by now, so those that move go to other tiles.
    bool is_outdated = false;
  };

  Tiling(const ReplicationSchema& schema, const EntityCache& entities, const TilingKey& key);

  /// Does nothing the second time in a round.
  void update(const SendRound& round);

  const TilingKey& key() const { return key_; }
  FrameNumber frame() const { return frame_; }
  std::uint32_t phases() const { return phases_; }
  std::uint32_t phase_of(SlotIndex slot) const { return slot % phases_; }
  /// One bit for each phase whose turn is in this round.
  std::uint64_t due_phases() const { return due_; }
  std::size_t size() const { return tiles_.size(); }
  const SharedTile& operator[](TileIndex index) const { return tiles_[index]; }
  Seat seat_of(SlotIndex slot) const { return places_[slot].seat; }
  void prefetch_seat_of(SlotIndex slot) const { prefetch_memory(&places_[slot]); }
  /// The one that it has given up in this round.
  Seat vacated_by(SlotIndex slot) const {
    return places_[slot].moved_in == frame_ ? places_[slot].former : Seat{};
  }

  // These add the tiles of one phase that may hold what is asked for.
  void find_disc(EntityId space, const Position& centre, double radius, std::uint32_t phase,
                 IndexSet& found) const;
  void find_value(EntityId space, std::uint64_t value, std::uint32_t phase, IndexSet& found) const;

 private:
  struct Place {
    Seat seat;
    Seat former;
    FrameNumber moved_in = 0;
  };
  struct Member {
    TileIndex tile = no_tile;
    /// Those of its patch. Floats hold them exactly.
    Vec2 centre;
    float half_side = 0;
  };
  struct Contents {
    absl::InlinedVector<Member, 2> members;
    std::uint32_t entities = 0;
    /// Of new patches.
    unsigned depth = 0;
  };
  /// What the entities of a tile share.
  using TileKind = std::tuple<Bucket, PartMask, std::array<std::uint8_t, 3>>;

  static TileKind kind_of(const Bucket& bucket, PartMask parts, Patch patch) {
    return {bucket, parts, {patch.depth, patch.x, patch.y}};
  }

  std::uint64_t phases_due_in(const SendRound& round) const;
  void list_urgent();
  void free_vacated();
  void update_phase(std::uint32_t phase);
  /// None if it does not belong here.
  std::optional<Bucket> bucket_of(SlotIndex slot, const Position& position) const;
  bool may_stay(SlotIndex slot, const SharedTile& tile) const;
  /// Returns none if it does not belong here.
  Seat take_seat(SlotIndex slot, const Position& position);
  void divide(Contents& cell);
  Patch patch_for(const Position& position, const Bucket& cell, unsigned depth) const;
  TileIndex add_tile(const Bucket& bucket, PartMask parts, Patch patch);
  std::span<const Member> members_of(const Bucket& bucket) const;
  /// The disc is measured as a patch is.
  void find_in_cell(const Bucket& cell, DVec2 centre, double radius, IndexSet& found) const;
  std::int64_t cell_of(double coordinate, double shift = 0) const {
    return static_cast<std::int64_t>(std::floor((coordinate * scale_) + shift));
  }

  const ReplicationSchema* schema_;
  const EntityCache* entities_;
  TilingKey key_;
  std::uint32_t phases_;
  /// Cells for each unit of length.
  double scale_;
  FrameNumber frame_ = 0;
  std::uint64_t due_ = 0;
  /// By phase.
  std::array<FrameNumber, max_phases> updated_in_{};
  std::vector<SharedTile> tiles_;
  std::vector<TileIndex> spare_tiles_;
  /// Those with vacated seats.
  std::vector<TileIndex> vacating_;
  /// By slot.
  std::vector<Place> places_;
  absl::flat_hash_map<Bucket, Contents> by_bucket_;
  /// The tiles that have a free seat.
  absl::flat_hash_map<TileKind, std::vector<TileIndex>> with_room_;
};

}  // namespace shardless::gateway
