#pragma once

#include <shardless/core/entity_id.hpp>
#include <shardless/core/maths.hpp>
#include <shardless/core/vec.hpp>

namespace shardless {

/// The component that turns what is attached to an entity: a unit quaternion.
struct Orientation {
  Vec3 xyz{};
  float w = 1;

  /// Counter-clockwise, seen from where the unit vector `axis` points.
  static Orientation around(Vec3 axis, double radians) {
    return {axis * static_cast<float>(maths::sin(radians / 2)), static_cast<float>(maths::cos(radians / 2))};
  }
  /// A turn in the plane of a 2D world.
  static Orientation heading(double radians) { return around({0, 0, 1}, radians); }

  Vec3 rotate(Vec3 vector) const {
    const Vec3 twice = 2.0F * cross(xyz, vector);
    return vector + (w * twice) + cross(xyz, twice);
  }
  /// `inner` first, then `outer`.
  friend Orientation operator*(const Orientation& outer, const Orientation& inner) {
    return {(outer.w * inner.xyz) + (inner.w * outer.xyz) + cross(outer.xyz, inner.xyz),
            (outer.w * inner.w) - dot(outer.xyz, inner.xyz)};
  }
  friend bool operator==(const Orientation&, const Orientation&) = default;

  static void describe(auto& field) {
    field("xyz", &Orientation::xyz);
    field("w", &Orientation::w);
  }
};

/// What becomes of an attached entity when its parent is despawned or loses its position.
enum class WithoutParent : std::uint8_t { detach, despawn };

/// The component that makes an entity ride on another, wherever that one is. At the end of each tick, from
/// the one that adds it, the engine sets the entity's `Position`, and its `Orientation` if it has one. It
/// then shares its parent's cell. It needs `WorldOptions::attachment_reach`.
struct Attached {
  EntityId parent{};
  /// Both are relative to the parent, and turn with it.
  Vec3 offset{};
  Orientation turn{};
  WithoutParent without_parent = WithoutParent::detach;

  static void describe(auto& field) {
    field("parent", &Attached::parent);
    field("offset", &Attached::offset);
    field("turn", &Attached::turn);
    field("without_parent", &Attached::without_parent);
  }
};

}  // namespace shardless
