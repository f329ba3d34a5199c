#pragma once

#include <shardless/core/vec.hpp>

#include <entt/entity/registry.hpp>

#include <algorithm>
#include <functional>

/// The flock as one would write it without the engine: EnTT, one thread and a spatial index.
namespace baseline {

using shardless::Vec2;

inline constexpr float sight = 5;

struct Place {
  Vec2 value;
};

struct Velocity {
  Vec2 value;
};

/// One bird's sums over its neighbours.
struct Steering {
  Vec2 offsets{0};
  Vec2 close_offsets{0};
  Vec2 velocities{0};
  int neighbours = 0;

  void add(Vec2 offset, Vec2 velocity) {
    offsets += offset;
    close_offsets += dot(offset, offset) < 1 ? offset : Vec2{0};
    velocities += velocity;
    ++neighbours;
  }

  void apply(Place& place, Velocity& velocity, float side) const {
    const Vec2 pull = 0.03F * offsets - 0.015F * close_offsets + 0.05F * velocities;
    velocity.value = normalize(velocity.value + pull / static_cast<float>(std::max(neighbours, 1)));
    const auto wrap = [side](float x) { return x < 0 ? x + side : (x >= side ? x - side : x); };
    place.value = {wrap(place.value.x + velocity.value.x), wrap(place.value.y + velocity.value.y)};
  }
};

/// Calls `visit` with each further place, beyond an edge of the square, at which a bird is seen.
void each_mirror(Vec2 place, float side, const auto& visit) {
  const auto shift = [side](float x) { return x < sight ? side : (x >= side - sight ? -side : 0); };
  const Vec2 across{shift(place.x), shift(place.y)};
  if (across.x != 0) visit(place + Vec2{across.x, 0});
  if (across.y != 0) visit(place + Vec2{0, across.y});
  if (across.x != 0 && across.y != 0) visit(place + across);
}

/// Runs one tick, and returns how many neighbours the birds had in all.
using Tick = std::function<std::uint64_t(entt::registry& birds)>;

Tick grid_tick(float side);
Tick rtree_tick(float side);

}  // namespace baseline
