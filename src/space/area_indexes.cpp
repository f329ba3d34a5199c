#include "space/area_indexes.hpp"

#include <algorithm>

namespace shardless {

AreaIndexes::AreaIndexes(const Domain& domain, const InSpace* spaces, std::uint32_t rows,
                         double typical_radius)
    : domain_(&domain),
      typical_radius_(typical_radius),
      rows_(rows_by_space(spaces, rows)),
      indexes_(rows_.size()) {
  std::ranges::sort(rows_, {}, &SpaceRows::space);
}

bool AreaIndexes::suits(double typical_radius) const {
  constexpr double alike = 16;
  return typical_radius <= typical_radius_ * alike && typical_radius_ <= typical_radius * alike;
}

std::span<const std::uint32_t> AreaIndexes::find(std::span<const Position> positions, EntityId space,
                                                 const Area& area) {
  const auto own = std::ranges::lower_bound(rows_, space, {}, &SpaceRows::space);
  if (own == rows_.end() || own->space != space) return {};
  std::optional<AreaIndex>& index = indexes_[static_cast<std::size_t>(own - rows_.begin())];
  if (index) return index->find(area);
  std::vector<std::uint32_t> rows;
  if (rows_.size() == 1) return index.emplace(*domain_, positions, rows, typical_radius_).find(area);
  std::vector<Position> points;
  own->gather(positions, rows, points);
  return index.emplace(*domain_, points, rows, typical_radius_).find(area);
}

}  // namespace shardless
