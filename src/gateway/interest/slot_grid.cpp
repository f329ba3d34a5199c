#include "gateway/interest/slot_grid.hpp"

#include <numeric>

namespace shardless::gateway {

void SlotGrid::build(const EntityCache& entities, std::span<const SlotIndex> slots,
                     std::span<const EntityCache::Origin> origins, double bucket_side) {
  constexpr std::size_t least_side = 16;
  scale_ = 1 / bucket_side;
  side_ = static_cast<std::int64_t>(
      std::bit_ceil(std::max(least_side, static_cast<std::size_t>(2 * std::sqrt(slots.size())))));
  starts_.assign((side_ * side_) + 2, 0);
  unsorted_.resize(slots.size() + origins.size());
  Point* end = unsorted_.data();
  const auto add = [&](DVec2 place, SlotIndex slot) {
    const auto bucket = bucket_of(entities.space_of(slot), place);
    const auto index = static_cast<std::uint32_t>(index_of(bucket.x, bucket.y));
    *end++ = {place, slot, index};
    ++starts_[index + 2];
  };
  for (const SlotIndex slot : slots) {
    if (entities[slot].is_placed) add(entities[slot].position.xy(), slot);
  }
  for (const auto& [place, slot] : origins) add(place, slot);
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  points_.resize(starts_.back());
  for (const Point& point : std::span{unsorted_.data(), end}) points_[starts_[point.bucket + 1]++] = point;
}

void SlotGrid::find(EntityId space, DVec2 centre, double radius, const Sector& sector,
                    SearchResults& found) const {
  if (points_.empty()) return;
  const auto first = bucket_of(space, centre - radius);
  const auto last = bucket_of(space, centre + radius);
  const std::int64_t left = first.x;
  const std::int64_t bottom = first.y;
  const std::int64_t columns = std::min<std::int64_t>(last.x - left + 1, side_);
  const std::int64_t rows = std::min<std::int64_t>(last.y - bottom + 1, side_);
  const std::int64_t before_seam = std::min(columns, side_ - (left & (side_ - 1)));
  const double squared_radius = radius * radius;
  const bool is_sector = sector.cosine > -1;
  const double squared_cosine = sector.cosine * std::abs(sector.cosine);

  const auto search = [&](std::size_t bucket, std::int64_t buckets) {
    for (const Point& point :
         std::span{points_.data() + starts_[bucket], points_.data() + starts_[bucket + buckets]}) {
      const DVec2 offset = point.place - centre;
      int is_within = int{dot(offset, offset) <= squared_radius};
      if (is_sector) {
        // Rounding must not hide what lies just on the edge, or at the centre.
        const double along = dot(offset, sector.direction) + (1e-4 * radius);
        is_within &= int{along * std::abs(along) >= dot(offset, offset) * squared_cosine};
      }
      // Most that are within are known, so one branch for both is seldom guessed wrong.
      if (is_within > int{found.is_known(point.slot)}) [[unlikely]]
        found.add(point.slot);
    }
  };
  for (std::int64_t row = bottom; row < bottom + rows; ++row) {
    search(index_of(left, row), before_seam);
    if (before_seam < columns) search(index_of(0, row), columns - before_seam);
  }
}

}  // namespace shardless::gateway
