#pragma once

#include <shardless/shardless.hpp>

#include <cmath>

#include "../../examples/flock/bird.hpp"

/// The flock, for benchmarks that step a world themselves.
namespace flock {

using namespace shardless;

inline void steer(Query<Position, Velocity> birds, Near<const Velocity> near) {
  birds.parallel_each([&](Entity bird, Position& position, Velocity& velocity) {
    const auto others = near.within(bird, 5);
    const Vec2 pull = others.sum([](Vec2 offset, const Velocity& other) {
      return (dot(offset, offset) < 1 ? 0.015F : 0.03F) * offset + 0.05F * other.value;
    });
    velocity.value = normalize(velocity.value + pull / std::max(static_cast<float>(others.size()), 1.0F));
    position += velocity.value;
  });
}

inline Game make_flock(int birds) {
  const double side = std::sqrt(2.0 * birds);
  Game game{{.edges = Edges::wrap, .bounds = {.max = {side, side}}, .reach = 5}};
  return game.system<steer>().on_start([=](Start start) {
    Random random = start.random();
    for (int bird = 0; bird < birds; ++bird) {
      const Position place{random.uniform(0, side), random.uniform(0, side)};
      start.spawn(place, Velocity{random.direction2()});
    }
  });
}

}  // namespace flock
