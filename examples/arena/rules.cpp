#include "rules.hpp"

#include "movement.hpp"
#include "weapons.hpp"

namespace arena {

Protocol protocol() {
  return shooter::protocol<Command>({.position_step = grain})
      .replicate<Dash, Status, Team, Look, Badge, Rocket, Obstacle, Platform, Layout, Scores>()
      .replicate<Arms>(owner_only)
      .to_clients<Effect<Streak>>(Reliability::unreliable)
      .to_clients<Effect<Pulse>>(Reliability::unreliable);
}

Game rules(const Map& map) {
  Game game = shooter::game<Command>(
      {.edges = Edges::clamp, .bounds = {.max = {map.side(), map.side()}}, .reach = obstacle_reach},
      {.hitscan = {.max_size = 2.5}});
  game.asset(map).message<Pulse>({.needs_reader = false});
  game.system<walk>(Runs::shared).system<use_arms>(Runs::shared).system<fly_rockets>(Runs::shared);
  return game;
}

std::optional<Map> map_of(const Client& client) {
  for (const RemoteEntity& entity : client.entities()) {
    if (const auto layout = entity.get<Layout>()) return Map{layout->blocks};
  }
  return std::nullopt;
}

}  // namespace arena
