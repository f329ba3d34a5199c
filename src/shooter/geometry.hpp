#pragma once

#include <shardless/shooter/hitscan.hpp>
#include <shardless/sim/attached.hpp>

#include <optional>

namespace shardless::shooter {

/// A target at one moment.
struct Pose {
  Position position{};
  Orientation orientation{};
  HitShape shape{};

  friend bool operator==(const Pose&, const Pose&) = default;
  static void describe(auto& field) {
    field("position", &Pose::position);
    field("orientation", &Pose::orientation);
    field("shape", &Pose::shape);
  }
};

/// From its centre to its farthest point.
double size_of(const HitShape& shape);

/// Lines and distances in one world.
class Geometry {
 public:
  /// `wrap` has no extent along an axis that does not wrap.
  Geometry(int dimensions, const Box& wrap)
      : dimensions_(dimensions), sides_(wrap.max.xyz() - wrap.min.xyz()) {}

  bool wraps() const { return sides_ != DVec3{}; }
  /// The same place, as near to the other as wrapping can bring it.
  Position beside(const Position& place, const Position& other) const;
  double distance_between(const Position& place, const Position& other) const {
    return distance(beside(place, other).xyz(), other.xyz());
  }

  /// Whether the shot may come within `margin` of the box, along each axis.
  bool passes(const Shot& shot, const Box& box, double margin) const;
  /// It has no target, shooter or tick yet.
  std::optional<Hit> hit(const Shot& shot, const Pose& pose) const;

 private:
  /// Where the shot starts, from there, and its path.
  std::pair<DVec3, DVec3> seen_from(const Position& centre, const Shot& shot) const;

  int dimensions_;
  DVec3 sides_;
};

inline bool is_nearer(const Hit& hit, const Hit& other) {
  return std::pair{hit.distance, hit.target} < std::pair{other.distance, other.target};
}

}  // namespace shardless::shooter
