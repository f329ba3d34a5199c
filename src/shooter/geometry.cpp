#include "shooter/geometry.hpp"

#include <cmath>

namespace shardless::shooter {
namespace {

/// The share of its way at which a line enters a shape around the origin: 0 if it starts inside, and above 1
/// if it misses.
using Entry = double;
constexpr Entry no_entry = 2;

Entry enter_sphere(DVec3 start, DVec3 way, double radius) {
  const double outside = dot(start, start) - (radius * radius);
  if (outside <= 0) return 0;
  const double approach = -dot(start, way);
  const double discriminant = (approach * approach) - (dot(way, way) * outside);
  return approach > 0 && discriminant >= 0 ? (approach - std::sqrt(discriminant)) / dot(way, way) : no_entry;
}

Entry enter_box(DVec3 start, DVec3 way, DVec3 half) {
  double first = 0;
  double last = 1;
  for (int axis = 0; axis < 3; ++axis) {
    if (way[axis] == 0) {
      if (std::abs(start[axis]) > half[axis]) return no_entry;
      continue;
    }
    const double face = std::copysign(half[axis], way[axis]);
    first = std::max(first, (-face - start[axis]) / way[axis]);
    last = std::min(last, (face - start[axis]) / way[axis]);
  }
  return first <= last ? first : no_entry;
}

Entry enter_capsule(DVec3 start, DVec3 way, DVec3 half) {
  const DVec3 cap{0, 0, std::max(half.z - half.x, 0.0)};
  Entry side = enter_sphere({start.x, start.y, 0}, {way.x, way.y, 0}, half.x);
  if (std::abs(start.z + (side * way.z)) > cap.z) side = no_entry;
  return std::min({side, enter_sphere(start - cap, way, half.x), enter_sphere(start + cap, way, half.x)});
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
  const DVec3 way = shot.to.xyz() - shot.from.xyz();
  const DVec3 kept{1, 1, dimensions_ == 3 ? 1 : 0};
  return {kept * (shot.from.xyz() - beside(centre, shot.from + (way / 2.0)).xyz()), kept * way};
}

bool Geometry::passes(const Shot& shot, const Box& box, double margin) const {
  const DVec3 half = (box.max.xyz() - box.min.xyz()) / 2.0;
  const auto [start, way] = seen_from(box.min + half, shot);
  for (int axis = 0; axis < 3; ++axis) {
    // It may meet another image of so large a box than the nearest.
    if (sides_[axis] > 0 && (2 * (half[axis] + margin)) + std::abs(way[axis]) >= sides_[axis]) return true;
  }
  return enter_box(start, way, half + margin) <= 1;
}

std::optional<Hit> Geometry::hit(const Shot& shot, const Pose& pose) const {
  if ((shot.groups & pose.shape.groups) == 0) return std::nullopt;
  auto [start, way] = seen_from(pose.position, shot);
  const double range = length(way);
  if (pose.shape.kind != HitShape::Kind::sphere && pose.orientation != Orientation{}) {
    const Orientation back{-pose.orientation.xyz, pose.orientation.w};
    start = back.rotate(start);
    way = back.rotate(way);
  }
  const DVec3 half{pose.shape.half};
  Entry entry = no_entry;
  switch (pose.shape.kind) {
    case HitShape::Kind::sphere:
      entry = enter_sphere(start, way, half.x);
      break;
    case HitShape::Kind::box:
      entry = enter_box(start, way, half);
      break;
    case HitShape::Kind::capsule:
      entry = enter_capsule(start, way, half);
      break;
  }
  if (!(entry <= 1)) return std::nullopt;
  return Hit{.point = shot.from + (entry * (shot.to.xyz() - shot.from.xyz())),
             .distance = entry * range,
             .damage = shot.damage,
             .weapon = shot.weapon};
}

}  // namespace shardless::shooter
