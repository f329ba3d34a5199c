#pragma once

#include <shardless/world/world.hpp>

#include <iosfwd>

/// A game that keeps the promise while using as much of the engine as it can. To cover a new part of the
/// engine, add a function to `features` in random_game.cpp, and fold what it observes into `Mind::memory`.
namespace shardless::random_game {

/// All that decides the result of one random world.
struct Recipe {
  WorldOptions world{};
  /// Where entities are put: the bounds, unless the world has none.
  Box area{};
  /// Keeps every length a multiple of `grain`, so that many entities lie exactly on borders and box faces.
  bool on_lattice = false;
  int movers = 0;
  std::uint64_t seed = 1;
  /// Which store the hook is written for. It must not show in the result.
  bool on_entt = false;
  /// From `feature_names()`.
  std::vector<std::string> features{};

  double widest_box() const;
  double beacon_reach() const;
};

inline constexpr double grain = 0.25;

std::ostream& operator<<(std::ostream& out, const Recipe& recipe);

/// Depends on all that the entity has observed, and on the order.
struct Mind {
  std::uint64_t memory = 0;
  float warmth = 0;
  EntityId companion{};

  friend bool operator==(const Mind&, const Mind&) = default;
  static void describe(auto& field) {
    field("memory", &Mind::memory);
    field("warmth", &Mind::warmth);
    field("companion", &Mind::companion);
  }
};

/// Seen from `Recipe::beacon_reach()`.
struct Beacon {};

/// The feature with which systems fail at random entities and messages.
inline constexpr std::string_view throws = "throws";

std::vector<std::string> feature_names();

/// Run it with `OnFault::set_aside`.
Game make_game(const Recipe& recipe);

/// What the outside sends to `world` for its next tick.
std::vector<WorldInput> next_inputs(const Recipe& recipe, const World& world);

}  // namespace shardless::random_game
