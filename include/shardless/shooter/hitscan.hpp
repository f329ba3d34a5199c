#pragma once

#include <shardless/sim/entity.hpp>

namespace shardless::shooter {

/// The component that shots can hit. It lies around the entity's position, and turns with its `Orientation`.
/// The server remembers both, as far back as a shot can be rewound.
struct HitShape {
  enum class Kind : std::uint8_t { sphere, box, capsule };

  Kind kind = Kind::sphere;
  /// Half of its extent along each axis.
  Vec3 half{};
  /// A shot hits it if they have a bit in common. 0 lets all pass, as an open door does.
  std::uint32_t groups = 1;

  static HitShape sphere(float radius, std::uint32_t groups = 1) {
    return {Kind::sphere, Vec3{radius}, groups};
  }
  static HitShape box(Vec3 half, std::uint32_t groups = 1) { return {Kind::box, half, groups}; }
  /// Along z. The height is from tip to tip.
  static HitShape capsule(float radius, float height, std::uint32_t groups = 1) {
    return {Kind::capsule, {radius, radius, height / 2}, groups};
  }

  friend bool operator==(const HitShape&, const HitShape&) = default;
  static void describe(auto& field) {
    field("kind", &HitShape::kind);
    field("half", &HitShape::half);
    field("groups", &HitShape::groups);
  }
};

struct Shot {
  Position from{};
  /// The game ends it at the first wall of its own.
  Position to{};
  /// That of the shooter's `Controls`.
  float lag = 0;
  std::uint32_t groups = UINT32_MAX;
  /// For the target's `HitPoints`.
  std::int32_t damage = 0;
  /// For the game to tell weapons apart.
  std::uint32_t weapon = 0;

  static void describe(auto& field) {
    field("from", &Shot::from);
    field("to", &Shot::to);
    field("lag", &Shot::lag);
    field("groups", &Shot::groups);
    field("damage", &Shot::damage);
    field("weapon", &Shot::weapon);
  }
};

/// The message that the nearest target of a shot gets, three ticks after it was fired.
struct Hit {
  EntityId shooter{};
  EntityId target{};
  std::uint64_t fired_tick = 0;
  /// Where the shot met the target, as that was then.
  Position point{};
  double distance = 0;
  std::int32_t damage = 0;
  std::uint32_t weapon = 0;

  static void describe(auto& field) {
    field("shooter", &Hit::shooter);
    field("target", &Hit::target);
    field("fired_tick", &Hit::fired_tick);
    field("point", &Hit::point);
    field("distance", &Hit::distance);
    field("damage", &Hit::damage);
    field("weapon", &Hit::weapon);
  }
};

struct HitscanOptions {
  /// A shot with more lag is tested against this moment. At most 2.
  double max_rewind_seconds = 0.4;
  /// Of most targets, in a second. Faster ones are hit too, but each is tested against every shot.
  double max_speed = 20;
  /// From a target's position to the farthest point of its shape. A larger shape is a fault.
  double max_size = 4;
};

/// The asset that a system takes to shoot.
class Hitscan {
 public:
  /// Throws `UsageError` for options that make no sense.
  Hitscan(const HitscanOptions& options, double tick_hz);

  /// Tests the shot against all other `HitShape`s in the shooter's space, as they were `lag` ticks ago,
  /// however far away they are.
  void shoot(const Entity& shooter, Shot shot) const;

  const HitscanOptions& options() const { return options_; }
  /// In ticks.
  double max_lag() const { return options_.max_rewind_seconds * tick_hz_; }

 private:
  HitscanOptions options_;
  double tick_hz_;
};

}  // namespace shardless::shooter
