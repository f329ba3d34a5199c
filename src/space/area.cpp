#include "space/area.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace shardless {
namespace {

std::optional<std::string> normalise_axis(Area& area, const Domain& domain, int axis) {
  double& from = area.from[axis];
  double& to = area.to[axis];
  if (area.is_box) {
    if (!(from <= to)) return fmt::format("a Box runs from {} to {} along {}", from, to, "xyz"[axis]);
    from = std::clamp(from, -max_area_coordinate, max_area_coordinate);
    to = std::clamp(to, -max_area_coordinate, max_area_coordinate);
  }
  if (!(std::abs(from) <= max_area_coordinate && std::abs(to) <= max_area_coordinate)) {
    return fmt::format("an area's {} is not a number within {}", "xyz"[axis], max_area_coordinate);
  }
  if (!domain.wraps(axis)) return std::nullopt;

  const double start = domain.bounds().min[axis];
  const double side = domain.bounds().max[axis] - start;
  if (!area.is_box && from != to && std::abs(to - from) + area.radius > side) {
    return fmt::format("a Ray reaches {} along {}, which is more than the wrapping side of {}",
                       std::abs(to - from) + area.radius, "xyz"[axis], side);
  }
  const double shift = std::floor((from - start) / side) * side;
  from -= shift;
  to -= shift;
  return std::nullopt;
}

}  // namespace

std::optional<std::string> normalise(Area& area, const Domain& domain) {
  if (!(area.radius >= 0 && area.radius <= max_area_coordinate)) {
    return fmt::format("an area's radius is not a number from 0 to {}", max_area_coordinate);
  }
  for (int axis = 0; axis < domain.dimensions(); ++axis) {
    if (auto problem = normalise_axis(area, domain, axis)) return problem;
  }
  return std::nullopt;
}

std::optional<Box> clip(const Area& area, const Box& region, int dimensions) {
  const double pad = area.radius + area_margin;
  // The stretch of the line that comes near the region.
  double first = 0;
  double last = 1;
  for (int axis = 0; axis < dimensions && !area.is_box; ++axis) {
    const double along = area.to[axis] - area.from[axis];
    if (along == 0) continue;
    const double enters = (region.min[axis] - pad - area.from[axis]) / along;
    const double leaves = (region.max[axis] + pad - area.from[axis]) / along;
    first = std::max(first, std::min(enters, leaves));
    last = std::min(last, std::max(enters, leaves));
  }
  if (first > last) return std::nullopt;

  Box part = region;
  for (int axis = 0; axis < dimensions; ++axis) {
    const double along = area.to[axis] - area.from[axis];
    const double one = area.from[axis] + (along * first);
    const double other = area.from[axis] + (along * last);
    part.min[axis] = std::max(region.min[axis], std::min(one, other) - pad);
    part.max[axis] = std::min(region.max[axis], std::max(one, other) + pad);
    if (part.min[axis] > part.max[axis]) return std::nullopt;
  }
  return part;
}

}  // namespace shardless
