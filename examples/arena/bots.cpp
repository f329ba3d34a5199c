// Fills a match with players, for company or as a load test.

#include "bot.hpp"

#include <shardless/app/bots.hpp>

using namespace arena;

int main(int argc, char** argv) {
  const auto play = [](Client& client, Random random) -> Bot {
    return [robot = std::make_shared<Robot>(client, random)] { robot->update(); };
  };
  return run_bots(protocol(), play, argc, argv, {.decoding = 1'000'000});
}
