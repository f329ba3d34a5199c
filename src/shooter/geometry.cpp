#include "shooter/geometry.hpp"

#include <cmath>

namespace shardless::shooter {
namespace {

/// The share of its path at which a line enters a shape around the origin: 0 if it starts inside, and above 1
/// if it misses.
using Entry = double;
constexpr Entry no_entry = 2;

Entry enter_sphere(DVec3 start, DVec3 path, double radius) {
  const double outside = dot(start, start) - (radius * radius);
  if (outside <= 0) return 0;
  const double approach = -dot(start, path);
  const double discriminant = (approach * approach) - (dot(path, path) * outside);
  return approach > 0 && discriminant >= 0 ? (approach - std::sqrt(discriminant)) / dot(path, path)
                                           : no_entry;
}

Entry enter_box(DVec3 start, DVec3 path, DVec3 half) {
  double first = 0;
  double last = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (path[axis] == 0) {
      if (std::abs(start[axis]) > half[axis]) return no_entry;
      continue;
    }
    const double face = std::copysign(half[axis], path[axis]);
    first = std::max(first, (-face - start[axis]) / path[axis]);
    last = std::min(last, (face - start[axis]) / path[axis]);
  }
  return first <= last ? first : no_entry;
}

Entry enter_capsule(DVec3 start, DVec3 path, DVec3 half) {
  const DVec3 cap{0, 0, std::max(half.z - half.x, 0.0)};
  Entry side = enter_sphere({start.x, start.y, 0}, {path.x, path.y, 0}, half.x);
  if (std::abs(start.z + (side * path.z)) > cap.z) side = no_entry;
  return std::min({side, enter_sphere(start - cap, path, half.x), enter_sphere(start + cap, path, half.x)});
}

}  // namespace

double size_of(const HitShape& shape) {
  const DVec3 half{shape.half};
  if (shape.kind == HitShape::Kind::box) return length(half);
  return shape.kind == HitShape::Kind::capsule ? std::max(half.x, half.z) : half.x;
}

Position Geometry::beside(const Position& place, const Position& other) const {
  Position image = place;
  for (int axis = 0; axis < 3; ++axis) {
    if (sides_[axis] > 0)
      image[axis] -= sides_[axis] * std::nearbyint((place[axis] - other[axis]) / sides_[axis]);
  }
  return image;
}

std::pair<DVec3, DVec3> Geometry::seen_from(const Position& centre, const Shot& shot) const {
  const DVec3 path = shot.to.xyz() - shot.from.xyz();
  const DVec3 kept{1, 1, dimensions_ == 3 ? 1 : 0};
  return {kept * (shot.from.xyz() - beside(centre, shot.from + (path / 2.0)).xyz()), kept * path};
}

bool Geometry::passes(const Shot& shot, const Box& box, double margin) const {
  const DVec3 half = (box.max.xyz() - box.min.xyz()) / 2.0;
  const auto [start, path] = seen_from(box.min + half, shot);
  for (int axis = 0; axis < 3; ++axis) {
    // It may meet another image of so large a box than the nearest.
    if (sides_[axis] > 0 && (2 * (half[axis] + margin)) + std::abs(path[axis]) >= sides_[axis]) return true;
  }
  return enter_box(start, path, half + margin) <= 1;
}

std::optional<Hit> Geometry::hit(const Shot& shot, const Pose& pose) const {
  if ((shot.groups & pose.shape.groups) == 0) return std::nullopt;
  auto [start, path] = seen_from(pose.position, shot);
  const double range = length(path);
  if (pose.shape.kind != HitShape::Kind::sphere && pose.orientation != Orientation{}) {
    const Orientation back{-pose.orientation.xyz, pose.orientation.w};
    start = back.rotate(start);
    path = back.rotate(path);
  }
  const DVec3 half{pose.shape.half};
  Entry entry = no_entry;
  switch (pose.shape.kind) {
    case HitShape::Kind::sphere:
      entry = enter_sphere(start, path, half.x);
      break;
    case HitShape::Kind::box:
      entry = enter_box(start, path, half);
      break;
    case HitShape::Kind::capsule:
      entry = enter_capsule(start, path, half);
      break;
  }
  if (!(entry <= 1)) return std::nullopt;
  return Hit{.point = shot.from + (entry * (shot.to.xyz() - shot.from.xyz())),
             .distance = entry * range,
             .damage = shot.damage,
             .weapon = shot.weapon};
}

}  // namespace shardless::shooter
