#include "space/domain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace shardless {
namespace {

using Edge = Domain::Axis::Edge;

double confined(double value, const Domain::Axis& axis) {
  if (axis.edge != Edge::wrap) return std::clamp(value, axis.min, axis.max);
  if (value >= axis.min && value < axis.max) return value;
  const double side = axis.max - axis.min;
  const double rest = std::fmod(value - axis.min, side);
  const double wrapped = axis.min + (rest < 0 ? rest + side : rest);
  // Rounding can land a tiny overshoot of the lower edge exactly on the upper one.
  return wrapped < axis.max ? wrapped : axis.min;
}

}  // namespace

double extent_of(const Reach& reach, int axes) {
  float extent = 0;
  for (int axis = 0; axis < axes; ++axis) extent = std::max({extent, -reach.min[axis], reach.max[axis]});
  return extent;
}

Domain::Domain(int dimensions, const std::array<Axis, 3>& axes, double widest_reach)
    : dimensions_(dimensions), axes_(axes), reach_limit_(std::nextafter(widest_reach, HUGE_VAL)) {
  for (int index = 0; index < 3; ++index) {
    const Axis& axis = axes.at(index);
    bounds_.min[index] = axis.min;
    bounds_.max[index] = axis.max;
    limit_[index] = axis.edge == Edge::open ? axis.max : std::numeric_limits<double>::max();
    confines_ = confines_ || axis.edge != Edge::open;
    if (axis.edge != Edge::wrap) continue;
    const double side = axis.max - axis.min;
    reach_limit_ = std::min(reach_limit_, side / 2);
    for (const DVec3 image : std::vector{images_}) {
      for (const double shift : {-side, side}) images_.emplace_back(image)[index] = shift;
    }
  }
}

bool Domain::all_valid(std::span<const Position> positions) const {
  bool all = true;
  each_outside({Position::at(-limit_.xyz()), limit_}, positions, 3,
               [&](std::uint32_t row) { all = all && valid(positions[row]); });
  return all;
}

bool Domain::valid(const Reach& reach) const {
  for (int axis = 0; axis < dimensions_; ++axis) {
    if (!(reach.min[axis] <= reach.max[axis])) return false;
  }
  return extent_of(reach, dimensions_) < reach_limit_;
}

std::string Domain::problem(const Position& position) const {
  const auto text = [](double value) {
    return std::isnan(value) ? std::string{"nan"} : fmt::format("{}", value);
  };
  const bool finite = std::isfinite(position.x) && std::isfinite(position.y) && std::isfinite(position.z);
  return fmt::format(
      "the position ({}, {}, {}) is {}", text(position.x), text(position.y), text(position.z),
      finite ? fmt::format("beyond the world's limit of {}", std::min({limit_.x, limit_.y, limit_.z}))
             : "not finite");
}

std::string Domain::problem(const Reach& reach) const {
  return fmt::format("the Reach from ({}, {}, {}) to ({}, {}, {}) is not a box that extends less than {:g}",
                     reach.min.x, reach.min.y, reach.min.z, reach.max.x, reach.max.y, reach.max.z,
                     reach_limit_);
}

void Domain::confine(std::span<Position> positions) const {
  each_outside(bounds_, positions, 3, [&](std::uint32_t row) {
    for (int axis = 0; axis < 3; ++axis)
      positions[row][axis] = confined(positions[row][axis], axes_.at(axis));
  });
}

}  // namespace shardless
