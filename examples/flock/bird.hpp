#pragma once

#include <shardless/core/vec.hpp>

#include <cstdint>

namespace flock {

/// The distance flown in one tick.
struct Velocity {
  shardless::Vec2 value{};
  static void describe(auto& field) { field("value", &Velocity::value); }
};

/// The bird's neighbours, added up over all ticks.
struct Sightings {
  std::uint64_t total = 0;
  static void describe(auto& field) { field("total", &Sightings::total); }
};

}  // namespace flock
