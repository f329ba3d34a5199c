#pragma once

#include <cmath>
#include <cstdint>

namespace shardless {

/// How a grid measures the world: coordinates in fixed point, and space cut into strips along x. Both are
/// aligned to the world, so they are the same in every cell.
class GridScale {
 public:
  /// A strip is a little higher than `reach`, halved this many times.
  GridScale(int dimensions, double reach, int halvings)
      : dimensions_(dimensions),
        // Offsets of up to twice the reach then fit a float's 24 bits.
        steps_(std::ldexp(1.0, 22 - std::ilogb(reach))),
        strips_(std::ldexp(1 / (reach * (1 + 0x1p-10)), halvings)),
        unit_(static_cast<float>(1 / steps_)),
        radius_(static_cast<float>(std::ldexp(reach, -halvings))) {}

  int dimensions() const { return dimensions_; }
  /// The length of one step of `fixed`: a power of two, so that offsets in steps convert exactly.
  float unit() const { return unit_; }
  /// The widest radius that reaches only the adjacent strips.
  float radius() const { return radius_; }

  std::int64_t fixed(double coordinate) const { return std::llrint(coordinate * steps_); }
  /// For y or z.
  std::int64_t strip(double coordinate) const { return std::llrint(coordinate * strips_); }

  float offset(double from, double to) const {
    // Unsigned, since the two ends of the largest world are 2^63 of the smallest steps apart.
    const auto steps = static_cast<std::uint64_t>(fixed(to)) - static_cast<std::uint64_t>(fixed(from));
    return static_cast<float>(static_cast<std::int64_t>(steps)) * unit_;
  }

 private:
  int dimensions_;
  double steps_;
  double strips_;
  float unit_;
  float radius_;
};

}  // namespace shardless
