#include "greedy.hpp"

#include <shardless/app/bots.hpp>

using namespace game;

int main(int argc, char** argv) {
  const auto make_bot = [](Client& client, Random) -> Bot { return [&client] { play_greedily(client); }; };
  return run_bots(protocol(), make_bot, argc, argv);
}
