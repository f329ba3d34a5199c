#pragma once

#include <shardless/shardless.hpp>

namespace pile {

/// The ground is at height 0, and reaches this far from the origin.
inline constexpr double half_field = 128;

/// A cube of side 1. With `Position` and `Orientation`, this is all that it takes to rebuild its body.
struct Crate {
  int number = 0;
  shardless::Vec3 velocity{};
  shardless::Vec3 spin{};
  /// Bullet puts touching bodies to sleep once all of them have been slow for a while.
  float slow_seconds = 0;
  bool asleep = false;

  static void describe(auto& field) {
    field("number", &Crate::number);
    field("velocity", &Crate::velocity);
    field("spin", &Crate::spin);
    field("slow_seconds", &Crate::slow_seconds);
    field("asleep", &Crate::asleep);
  }
};

/// Gives each cell a Bullet scene, which moves its crates.
void add_physics(shardless::Game& game);

}  // namespace pile
