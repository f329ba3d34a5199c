// The plaza, with walkers who steer themselves, so that one client is enough to see all of it.

#include "crowd/workload.hpp"

namespace {

using namespace crowd;

Game make_plaza(int walkers) {
  const Scene scene = scene_named("plaza");
  const double side = scene.side_for(walkers);
  Game game = make_game(scene, walkers);
  game.on_start([=](Start start) {
    // The client's avatar is the last.
    for (int count = 1; count < walkers; ++count) {
      Random random = start.random();
      const Position place{random.uniform(0, side), random.uniform(0, side)};
      start.spawn(place, Heading{static_cast<float>(random.uniform(0, full_turn))}, Turn{});
    }
  });
  game.system("wander", [](Query<Turn> players, const Time& time) {
    for (auto [player, turn] : players) {
      if ((time.tick + player.id().value) % static_cast<std::uint64_t>(tick_hz) == 0)
        turn = {static_cast<float>(player.random().uniform(-1, 1)) * full_turn / 4};
    }
  });
  return game;
}

}  // namespace

int main(int argc, char** argv) {
  int walkers = 10'000;
  Program program{"plaza_server", "A plaza full of walkers, for one client to watch."};
  program.option("--walkers", walkers, "How many, with the client's avatar", {.min = 1, .max = 1'000'000});
  return program.run(argc, argv, [&] { return make_plaza(walkers); });
}
