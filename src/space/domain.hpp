#pragma once

#include <shardless/core/position.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <span>
#include <string>
#include <vector>

namespace shardless {

/// Tests only the first `axes` axes. The upper faces of `outer` are outside it.
inline bool contains(const Box& outer, const Box& inner, int axes) {
  const auto on = [&](int axis) {
    return static_cast<unsigned>(inner.min[axis] >= outer.min[axis]) &
           static_cast<unsigned>(inner.max[axis] < outer.max[axis]);
  };
  return (on(0) & on(1) & (axes == 2 ? 1U : on(2))) != 0;
}

inline bool inside(const Box& box, const Position& position, int axes) {
  return contains(box, {position, position}, axes);
}

inline bool overlap(const Box& left, const Box& right, int axes) {
  const auto on = [&](int axis) {
    return static_cast<unsigned>(left.min[axis] <= right.max[axis]) &
           static_cast<unsigned>(right.min[axis] <= left.max[axis]);
  };
  return (on(0) & on(1) & (axes == 2 ? 1U : on(2))) != 0;
}

inline Box shifted(const Box& box, const DVec3& shift) { return {box.min + shift, box.max + shift}; }

/// Holds nothing, and grows with `include`.
inline constexpr Box empty_box{{HUGE_VAL, HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL, -HUGE_VAL}};

inline void include(Box& box, const Box& other) {
  box.min = {std::min(box.min.x, other.min.x), std::min(box.min.y, other.min.y),
             std::min(box.min.z, other.min.z)};
  box.max = {std::max(box.max.x, other.max.x), std::max(box.max.y, other.max.y),
             std::max(box.max.z, other.max.z)};
}

void include(Box& box, std::span<const Position> positions);

/// A bit for each of at most 64 positions, which is set if it is not `inside` the box, or not a number.
std::uint64_t outside_bits(const Box& box, std::span<const Position> positions, int axes);

/// Calls `visit(index)`, in order, for each position that is `inside` the box, or for each that is not.
void each_on_side(bool is_inside, const Box& box, std::span<const Position> positions, int axes,
                  const auto& visit) {
  for (std::size_t first = 0; first < positions.size(); first += 64) {
    const auto some = positions.subspan(first, std::min<std::size_t>(64, positions.size() - first));
    const std::uint64_t flipped = is_inside ? UINT64_MAX >> (64 - some.size()) : 0;
    for (std::uint64_t bits = outside_bits(box, some, axes) ^ flipped; bits != 0; bits &= bits - 1)
      visit(static_cast<std::uint32_t>(first) + static_cast<std::uint32_t>(std::countr_zero(bits)));
  }
}

void each_inside(const Box& box, std::span<const Position> positions, int axes, const auto& visit) {
  each_on_side(true, box, positions, axes, visit);
}

void each_outside(const Box& box, std::span<const Position> positions, int axes, const auto& visit) {
  each_on_side(false, box, positions, axes, visit);
}

/// The farthest that a box extends from its entity along any of the first `axes` axes.
double extent_of(const Reach& reach, int axes);

/// Where positions may be, and what happens at the edges.
class Domain {
 public:
  struct Axis {
    enum class Edge : std::uint8_t { open, clamp, wrap };

    Edge edge;
    double min;
    double max;
  };

  Domain(int dimensions, const std::array<Axis, 3>& axes, double widest_reach);

  int dimensions() const { return dimensions_; }
  const Box& bounds() const { return bounds_; }
  bool wraps(int axis) const { return axes_.at(axis).edge == Axis::Edge::wrap; }

  /// A position outside a confined axis is valid, since `confine` brings it back.
  bool valid(const Position& position) const {
    return (static_cast<unsigned>(std::abs(position.x) <= limit_.x) &
            static_cast<unsigned>(std::abs(position.y) <= limit_.y) &
            static_cast<unsigned>(std::abs(position.z) <= limit_.z)) != 0;
  }
  bool valid(const Reach& reach) const;

  bool all_valid(std::span<const Position> positions) const;
  bool all_valid(std::span<const Reach> boxes) const {
    return std::ranges::all_of(boxes, [&](const Reach& box) { return valid(box); });
  }

  /// Why `valid` is false.
  std::string problem(const Position& position) const;
  std::string problem(const Reach& reach) const;

  /// Every reach must be less than this.
  double reach_limit() const { return reach_limit_; }

  bool confines() const { return confines_; }
  void confine(std::span<Position> positions) const;

  /// The displacements at which a wrapping world repeats. The first is zero.
  std::span<const DVec3> images() const { return images_; }

 private:
  int dimensions_;
  std::array<Axis, 3> axes_;
  Box bounds_;
  Position limit_;
  double reach_limit_;
  bool confines_ = false;
  std::vector<DVec3> images_{DVec3{0}};
};

}  // namespace shardless
