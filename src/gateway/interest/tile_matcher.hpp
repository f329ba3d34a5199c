#pragma once

#include "gateway/interest/seat_kernels.hpp"
#include "gateway/interest/tiling.hpp"
#include "gateway/interest/viewer.hpp"

namespace shardless::gateway {

/// What a client is sent of an entity at one rate.
struct Delivery {
  /// Above what the highest priority can reach by waiting.
  static constexpr float avatar_weight = 1e11F;

  PartMask parts = 0;
  /// At all rates together.
  PartMask wanted = 0;
  /// What the client's interpolation goes by: the period of the position, or else the shortest.
  std::uint32_t interval = 1;
  float weight = 1;

  friend bool operator==(const Delivery&, const Delivery&) = default;
};

/// Applies one client's interest to one tile at a time. Each thread has one. Unless said otherwise, entities
/// are granted the margins of those in view.
class TileMatcher {
 public:
  using Scan = CompiledInterest::Scan;
  struct AtRate {
    std::uint32_t period = 1;
    Delivery delivery;
  };
  using OnClass = detail::FunctionRef<void(SeatMask seats, std::span<const AtRate> rates)>;

  TileMatcher(const ReplicationSchema& schema, const EntityCache& entities);

  void begin_frame() { known_properties_.clear(); }
  void begin(const Viewer& viewer);

  /// For a tile whose turn it is.
  void look_at(const Tiling& tiling, TileIndex index) {
    const Tiling::SharedTile& tile = tiling[index];
    const bool is_seen = tile.bucket.space == viewer_->space() || tile.bucket.is_in_all_spaces;
    tiling_ = &tiling;
    index_ = index;
    take(tile, is_seen ? tile.taken : 0);
  }
  /// For up to 64 entities as they are now, which get the seats in that order.
  void look_at(std::span<const SlotIndex> slots);
  /// Those that are present, and seen from the client's space.
  SeatMask seats() const { return seats_; }

  /// Calls `visit` for each set of seats that is sent alike, with its rates from the quickest.
  void each_class(OnClass visit);
  /// Calls `visit(seats, delivery)` for what the scan is to hold of one of its tiles.
  void each_delivery(const Scan& scan, const auto& visit) {
    const PartMask parts = (*tiling_)[index_].parts;
    const SeatMask owned = (parts & schema_->layout.owner_parts) != 0 ? owned_seats() : 0;
    SeatMask rest = seats_;
    if (scan.ring) {
      rest &= owned | unwatched_ | tile_->oversized;
      const PartMask sent = parts & scan.ring->parts & ~schema_->layout.owner_parts;
      const SeatMask held = sent != 0 ? seats_ & ~rest & in_ring(scan.ring->inner, scan.ring->outer) : 0;
      visit(held, Delivery{sent, sent, scan.tiling.period, scan.ring->weight});
    }
    if (rest == 0) return;
    classify(rest, owned, parts, scan.watches, [&](SeatMask seats, std::span<const AtRate> rates) {
      for (const auto& [period, delivery] : rates) {
        if (period == scan.tiling.period) visit(held_by(scan, seats), delivery);
      }
    });
  }
  /// Of seats that are sent at the scan's period.
  SeatMask held_by(const Scan& scan, SeatMask seats);

  /// Those that come into view even if they are not in it, by a watch with one of these parts.
  SeatMask admitted(PartMask parts);
  /// Those that come into view, or that another rate may be keeping in it.
  SeatMask admitted_or_kept(const Scan& scan);

  SeatMask matching(const CompiledInterest::Node* node, SeatMask seats, bool is_in_view);
  SeatMask seats_of(std::span<const SlotIndex> slots) const;
  /// By squared distance from the avatar.
  SeatMask in_ring(double inner, double outer) const {
    return viewer_->origin() ? seats_in_ring(positions_, from_avatar_, inner, outer) & tile_->placed : 0;
  }
  void write_distances(std::array<double, protocol::tile_seats>& squared) const {
    write_squared_distances(positions_, from_avatar_, squared.data());
  }

 private:
  /// Seats that have matched the same watches so far.
  struct Branch {
    SeatMask seats = 0;
    PartMask allowed = 0;
    PartMask lacking = 0;
    std::uint64_t watches = 0;
  };

  void take(const Tile& tile, SeatMask seats) {
    tile_ = &tile;
    seats_ = seats;
    positions_ = {{tile.coordinates(0), tile.coordinates(1), tile.coordinates(2)}, protocol::width_of(seats)};
    self_ = viewer_->self() != no_slot ? seat_of(viewer_->self()) : 0;
    unwatched_ = self_ | tile.always_relevant;
    known_watches_ = 0;
  }
  SeatMask seat_of(SlotIndex slot) const {
    if (tiling_ == nullptr)
      return seats_where(seats_, [&](unsigned seat) { return tile_->slot(seat) == slot; });
    const Seat seat = tiling_->seat_of(slot);
    return SeatMask{seat.tile == index_} << seat.index;
  }
  /// It may leave out classes that match none of `watches`.
  void classify(SeatMask seats, SeatMask owned, PartMask parts, std::uint64_t watches, OnClass visit);
  void split(Branch branch, std::size_t first_watch, std::uint64_t watches, OnClass visit);
  void finish(const Branch& branch, OnClass visit) const;
  void offer(SeatMask seats, std::span<const AtRate> rates, OnClass visit) const;
  SeatMask watched_by(std::size_t watch);
  SeatMask within_nearest(std::size_t watch) const;
  SeatMask claimed_by(const Scan& scan, SeatMask seats);
  SeatMask in_shape(const CompiledInterest::Node& shape, bool is_in_view) const;
  SeatMask with_property(const CompiledInterest::Node& node, SeatMask seats);
  SeatMask first_owned() const;
  SeatMask second_owned() const;
  SeatMask owned_seats() const { return first_owned() | second_owned(); }

  const ReplicationSchema* schema_;
  const EntityCache* entities_;
  const Viewer* viewer_ = nullptr;
  Metric from_avatar_;
  /// The key of each field, with the slot that it names.
  std::vector<std::pair<std::uint64_t, SlotIndex>> references_;
  /// They depend on no client. By tile, kind, component, leaf and value.
  absl::flat_hash_map<std::tuple<const Tile*, NodeKind, std::uint32_t, std::uint32_t, std::uint64_t>,
                      SeatMask>
      known_properties_;

  /// Null while the tile is `gathered_`.
  const Tiling* tiling_ = nullptr;
  TileIndex index_ = 0;
  const Tile* tile_ = nullptr;
  Tile gathered_;
  SeatPositions positions_;
  SeatMask seats_ = 0;
  SeatMask self_ = 0;
  /// Those that are sent whatever the watches say.
  SeatMask unwatched_ = 0;
  /// One bit for each of `watched_`.
  std::uint64_t known_watches_ = 0;
  std::array<SeatMask, Interest::max_watches> watched_{};
};

}  // namespace shardless::gateway
