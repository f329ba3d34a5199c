// The real server and clients, stepped in one thread on a simulated network.

#include "game.hpp"
#include "greedy.hpp"

#include <shardless/testing/rehearsal.hpp>

#include <iostream>

using namespace game;

int main() {
  Rehearsal rehearsal{make_game(), {.run = {.cells = 16}, .network = {.delay_ms = 50, .loss = 0.05}}};
  Client& player = rehearsal.connect(UserId{1});
  Client& spectator = rehearsal.connect(UserId{2});

  const bool has_scored = rehearsal.step_until([&] {
    play_greedily(player);
    const std::optional<RemoteEntity> seen = spectator.find(player.avatar());
    return seen && seen->get<Score>().value().coins >= 3;
  });
  if (!has_scored) std::cerr << "the spectator has not seen the player get three coins\n";
  return has_scored ? 0 : 1;
}
