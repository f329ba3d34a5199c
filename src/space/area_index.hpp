#pragma once

#include "space/area.hpp"
#include "space/buckets.hpp"

namespace shardless {

/// Finds the points that an area holds. Since the test is exact, the size of the buckets shows in no result.
class AreaIndex {
 public:
  /// `typical_radius` is that of the areas that will be asked for. `rows` is empty, or has each point's row.
  AreaIndex(const Domain& domain, std::span<const Position> points, std::span<const std::uint32_t> rows,
            double typical_radius);

  /// Each point's row once, in no set order, in memory that is valid until this thread finds again.
  std::span<const std::uint32_t> find(const Area& area) const;

 private:
  template <int Dimensions>
  std::size_t find_image(const Area& area, const Box& part, const DVec3& image, std::uint32_t* found) const;

  const Domain* domain_;
  Box bounds_;
  BucketScale scale_;
  BucketOrder order_;
  /// By slot.
  std::vector<std::uint32_t> points_;
  std::vector<DVec3> positions_;
};

}  // namespace shardless
