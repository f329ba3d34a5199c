// A load test: each bot picks a new direction about once a second.

#include "protocol.hpp"

#include <shardless/app/bots.hpp>

using namespace hello;

int main(int argc, char** argv) {
  const auto wander = [](Client& client, Random random) -> Bot {
    return [&client, random, walk = Walk{}]() mutable {
      if (random.chance(1.0 / 30)) walk.direction = random.direction2();
      client.send(walk);
    };
  };
  return run_bots(protocol(), wander, argc, argv);
}
