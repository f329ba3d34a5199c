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

void include(Box& box, std::span<const Position> positions) {
  if (positions.empty()) return;
  // Two positions are three pairs of numbers, whose comparisons do not wait for each other.
  using Doubles [[gnu::vector_size(16)]] = double;
  const std::array last{positions.back(), positions.back()};
  auto least = std::bit_cast<std::array<Doubles, 3>>(last);
  auto most = least;
  for (std::size_t row = 0; row + 1 < positions.size(); row += 2) {
    for (std::size_t part = 0; part < least.size(); ++part) {
      Doubles pair;
      std::memcpy(&pair, reinterpret_cast<const std::byte*>(&positions[row]) + (part * sizeof pair),
                  sizeof pair);
      least[part] = least[part] < pair ? least[part] : pair;
      most[part] = most[part] > pair ? most[part] : pair;
    }
  }
  for (std::size_t half = 0; half < 2; ++half)
    include(box, {std::bit_cast<std::array<Position, 2>>(least)[half],
                  std::bit_cast<std::array<Position, 2>>(most)[half]});
}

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
  const Box bounds = bounds_;
  for (Position& position : positions) {
    if (inside(bounds, position, 3)) [[likely]]
      continue;
    for (int axis = 0; axis < 3; ++axis) position[axis] = confined(position[axis], axes_.at(axis));
  }
}

}  // namespace shardless
