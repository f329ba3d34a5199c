#pragma once

#include "gateway/interest/search_results.hpp"

namespace shardless::gateway {

/// Finds slots by their place in the plane. Its buckets repeat, so its size follows the count and not the
/// area. Each space is shifted by its own number of buckets, so spaces on the same coordinates seldom meet.
class SlotGrid {
 public:
  /// Leaves out those without a position. Those in `origins` are found there too.
  void build(const EntityCache& entities, std::span<const SlotIndex> slots,
             std::span<const EntityCache::Origin> origins, double bucket_side);
  /// The offsets whose product with `direction` is at least `cosine` times their length. By default, all.
  struct Sector {
    DVec2 direction{};
    double cosine = -1;
  };

  /// Adds those within the sector of the disc. A few of other spaces may be among them.
  void find(EntityId space, DVec2 centre, double radius, const Sector& sector, SearchResults& found) const;

 private:
  struct Point {
    DVec2 place;
    SlotIndex slot;
    std::uint32_t bucket;
  };

  std::int64_t bucket_of(double coordinate) const {
    // Shifted so that the conversion rounds down.
    return static_cast<std::int64_t>((coordinate * scale_) + 0x1p40);
  }
  glm::vec<2, std::int64_t> bucket_of(EntityId space, DVec2 place) const {
    return {bucket_of(place.x) + static_cast<std::uint32_t>(space.value),
            bucket_of(place.y) + static_cast<std::uint32_t>(space.value >> 32U)};
  }
  std::size_t index_of(std::int64_t x, std::int64_t y) const {
    return static_cast<std::size_t>(((y & (side_ - 1)) * side_) + (x & (side_ - 1)));
  }

  double scale_ = 1;
  /// In buckets; a power of two.
  std::int64_t side_ = 1;
  std::vector<std::uint32_t> starts_;
  std::vector<Point> points_;
  /// Only keeps its memory between builds.
  std::vector<Point> unsorted_;
};

}  // namespace shardless::gateway
