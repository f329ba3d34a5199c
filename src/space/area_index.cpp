#include "space/area_index.hpp"

#include <algorithm>

namespace shardless {
namespace {

Box bounds_of(std::span<const Position> points) {
  Box bounds = empty_box;
  include(bounds, points);
  return bounds;
}

/// Small enough to fit an area closely, but not so small that most buckets are empty.
double bucket_size(const Box& bounds, double count, int dimensions, double typical_radius) {
  const DVec3 extent = bounds.max.xyz() - bounds.min.xyz();
  const double widest = std::max({extent.x, extent.y, dimensions == 3 ? extent.z : 0});
  const double spacing = widest / (dimensions == 3 ? std::cbrt(count) : std::sqrt(count));
  // One far point makes the spacing say nothing about the rest.
  return std::max(std::min(spacing * 1.5, typical_radius * 4), 0.001);
}

}  // namespace

AreaIndex::AreaIndex(const Domain& domain, std::span<const Position> points,
                     std::span<const std::uint32_t> rows, double typical_radius)
    : domain_(&domain),
      bounds_(bounds_of(points)),
      scale_(domain.dimensions(),
             bucket_size(bounds_, static_cast<double>(points.size()), domain.dimensions(), typical_radius)) {
  const auto order = order_.group(scale_, points, bounds_);
  points_.assign(order.begin(), order.end());
  if (!rows.empty())
    std::ranges::transform(order, points_.begin(), [&](std::uint32_t point) { return rows[point]; });
  positions_.resize(order.size());
  std::ranges::transform(order, positions_.begin(), [&](std::uint32_t point) { return points[point].xyz(); });
}

/// `part` is where the area is among the points once they are moved by `image`.
template <int Dimensions>
std::size_t AreaIndex::find_image(const Area& area, const Box& part, const DVec3& image,
                                  std::uint32_t* found) const {
  const AreaTest<Dimensions> test{area};
  std::size_t count = 0;
  const auto keep = [&](SlotRange slots, const auto& holds) {
    for (std::uint32_t slot = slots.first; slot < slots.last; ++slot) {
      found[count] = points_[slot];
      count += holds(positions_[slot] + image) ? 1 : 0;
    }
  };
  const auto scan = [&](SlotRange slots) {
    if (area.is_box) return keep(slots, [&](const DVec3& point) { return test.in_box(point); });
    if (test.is_ray()) return keep(slots, [&](const DVec3& point) { return test.in_ray(point); });
    keep(slots, [&](const DVec3& point) { return test.in_sphere(point); });
  };

  const Bucket low = scale_.bucket_of(part.min - image);
  const Bucket high = scale_.bucket_of(part.max - image);
  const double lines = static_cast<double>(high.y - low.y + 1) * static_cast<double>(high.z - low.z + 1);
  if (lines * 4 > static_cast<double>(points_.size()) || high.x - low.x >= INT32_MAX) {
    scan({0, static_cast<std::uint32_t>(points_.size())});
    return count;
  }
  for (std::int64_t z = low.z; z <= high.z; ++z) {
    for (std::int64_t y = low.y; y <= high.y; ++y) {
      std::int64_t first = low.x;
      std::int64_t last = high.x;
      if (test.is_ray()) {
        const Box line{scale_.corner_of({z, y, first}), scale_.corner_of({z + 1, y + 1, last + 1})};
        const auto crossing = clip(area, shifted(line, image), Dimensions);
        if (!crossing) continue;
        first = std::max(first, scale_.bucket_of(crossing->min - image).x);
        last = std::min(last, scale_.bucket_of(crossing->max - image).x);
      }
      scan(order_.slots({z, y, first}, static_cast<int>(last - first + 1)));
    }
  }
  return count;
}

std::span<const std::uint32_t> AreaIndex::find(const Area& area) const {
  constexpr double rounding = 0x1p-16;
  const Box padded{bounds_.min - DVec3{rounding}, bounds_.max + DVec3{rounding}};
  const int dimensions = domain_->dimensions();
  const Box reached = box_around(area);
  thread_local Scratch<std::uint32_t> memory;
  std::uint32_t* found = memory.take((2 * points_.size()) + 1).data();
  std::size_t count = 0;
  for (const DVec3& image : domain_->images()) {
    if (!overlap(reached, shifted(padded, image), dimensions)) continue;
    const auto part = clip(area, shifted(padded, image), dimensions);
    if (!part) continue;
    const std::size_t before = count;
    count += dimensions == 2 ? find_image<2>(area, *part, image, found + count)
                             : find_image<3>(area, *part, image, found + count);
    if (before == 0 || count == before) continue;
    std::sort(found, found + count);
    count = static_cast<std::size_t>(std::unique(found, found + count) - found);
  }
  return {found, count};
}

}  // namespace shardless
