#pragma once

#include <shardless/core/position.hpp>

#include <cstdint>

namespace shardless {

/// All points at most `radius` from the centre: a disc in a 2D world.
struct Sphere {
  Position centre{};
  double radius = 0;

  friend constexpr bool operator==(const Sphere&, const Sphere&) = default;
};

/// All points at most `radius` from the line between `from` and `to`.
struct Ray {
  Position from{};
  Position to{};
  double radius = 0;

  friend constexpr bool operator==(const Ray&, const Ray&) = default;
};

namespace detail {

/// A `Box`, or all points at most `radius` from a line, which may have no length.
struct Area {
  Position from{};
  Position to{};
  double radius = 0;
  bool is_box = false;

  static void describe(auto& field) {
    field("from", &Area::from);
    field("to", &Area::to);
    field("radius", &Area::radius);
    field("is_box", &Area::is_box);
  }
};

}  // namespace detail
}  // namespace shardless
