#pragma once

#include "space/area_index.hpp"
#include "space/space_runs.hpp"

namespace shardless {

/// An `AreaIndex` for each space that some rows are in, built when an area first lies in it.
class AreaIndexes {
 public:
  AreaIndexes(const Domain& domain, const InSpace* spaces, std::uint32_t rows, double typical_radius);

  /// Whether indices built for such areas would be much like these.
  bool suits(double typical_radius) const;

  /// As `AreaIndex::find`. The positions of the rows are the same at each call.
  std::span<const std::uint32_t> find(std::span<const Position> positions, EntityId space, const Area& area);

 private:
  const Domain* domain_;
  double typical_radius_;
  /// Sorted by space.
  std::vector<SpaceRows> rows_;
  std::vector<std::optional<AreaIndex>> indexes_;
};

}  // namespace shardless
