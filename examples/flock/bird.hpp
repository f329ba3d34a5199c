#pragma once

#include <shardless/core/vec.hpp>

namespace flock {

/// The distance flown in one tick.
struct Velocity {
  shardless::Vec2 value{};
  static void describe(auto& field) { field("value", &Velocity::value); }
};

}  // namespace flock
