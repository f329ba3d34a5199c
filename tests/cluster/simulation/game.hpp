#pragma once

#include <shardless/world/world.hpp>

namespace shardless::simulation {

/// What a cell has run its systems for. The layer's number is 0 or 1.
struct Visit {
  std::size_t layer;
  std::uint64_t tick;
  std::vector<EntityId> entities;
};

/// The ways in which one process's game can differ from another's.
struct Variant {
  int asset = 1;
  bool has_extra_component = false;
  /// Changes what a system does, which no fingerprint shows.
  int generosity = 0;
};

inline constexpr std::uint64_t layer_period = 3;

/// Walkers that meet, write to each other, think in a layer, and leave an heir when their timer runs out.
/// Both layers run for every entity.
Game make_game(std::function<void(const Visit&)> on_visit, const Variant& variant = {}, int walkers = 40);

Bytes random_input(Random& random);

}  // namespace shardless::simulation
