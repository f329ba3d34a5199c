#include "baseline.hpp"

#include <shardless/core/random.hpp>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <chrono>

using namespace baseline;

int main(int argc, char** argv) {
  const std::string_view kind = argc == 5 ? argv[1] : "";
  int birds = 0;
  float side = 0;
  int ticks = 0;
  const bool parsed = (kind == "grid" || kind == "rtree") && absl::SimpleAtoi(argv[2], &birds) &&
                      absl::SimpleAtof(argv[3], &side) && absl::SimpleAtoi(argv[4], &ticks);
  // EnTT's default ids have 20 bits.
  if (!(parsed && birds >= 1 && birds <= 1'000'000 && side >= 11 && side <= 10'000 && ticks >= 1)) {
    fmt::print(stderr,
               "usage: flock_baseline grid|rtree BIRDS SIDE TICKS (1 to 1000000 birds, side 11 to 10000)\n");
    return 2;
  }

  entt::registry registry;
  shardless::Random random{1};
  for (int count = 0; count < birds; ++count) {
    const entt::entity bird = registry.create();
    registry.emplace<Place>(bird, Vec2{random.uniform(0, side), random.uniform(0, side)});
    registry.emplace<Velocity>(bird, random.direction2());
  }

  const Tick tick = kind == "grid" ? grid_tick(side) : rtree_tick(side);
  std::uint64_t neighbours = 0;
  const auto started = std::chrono::steady_clock::now();
  for (int count = 0; count < ticks; ++count) neighbours += tick(registry);
  const std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - started;

  fmt::print("{{\"ms_per_tick\": {}, \"result\": {{\"mean_neighbours\": {}}}}}\n", took.count() / ticks,
             static_cast<double>(neighbours) / birds / ticks);
}
