#pragma once

#include "map.hpp"

namespace arena {

/// The asset with a match's settings.
struct Match {
  /// Free AI, beside players' squads.
  std::uint32_t free_ai = 120;
  /// A player who does nothing for so long is kicked.
  double idle_seconds = 120;

  static void describe(auto& field) {
    field("free_ai", &Match::free_ai);
    field("idle_seconds", &Match::idle_seconds);
  }
};

/// The whole game, open to clients.
Game server(const Map& map, const Match& match);

// Its parts, in the order in which they are added.

void add_scenery(Game& game);
void add_bodies(Game& game);
void add_squads(Game& game);
void add_players(Game& game);
void add_minds(Game& game);

}  // namespace arena
