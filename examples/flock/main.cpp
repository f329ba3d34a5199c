// Birds on a wrapping square, each steering by the others within sight.

#include <shardless/shardless.hpp>

#include <algorithm>

#include "bird.hpp"
#include "picture.hpp"

using namespace shardless;
using namespace flock;

namespace {

constexpr double sight = 5;

/// The neighbours of all birds: as a tally in this tick, and as a global in all ticks before the last.
struct Sightings {
  double total = 0;
  static void describe(auto& field) { field("total", &Sightings::total); }
};

Vec2 pull_of(Vec2 offset, const Velocity& other) {
  const float attraction = dot(offset, offset) < 1 ? 0.03F - 0.015F : 0.03F;
  return attraction * offset + 0.05F * other.value;
}

template <bool PlainLoop>
void steer(Query<Velocity> birds, Near<const Velocity> near, Tally<Sightings> sightings) {
  birds.parallel_each([&](Entity bird, Velocity& velocity) {
    const auto others = near.within(bird, sight);
    Vec2 pull{0};
    if constexpr (PlainLoop) {
      for (auto [id, offset, other] : others) pull += pull_of(offset, other);
    } else {
      pull = others.sum([](Vec2 offset, const Velocity& other) { return pull_of(offset, other); });
    }
    velocity.value = normalize(velocity.value + pull / std::max(static_cast<float>(others.size()), 1.0F));
    sightings.add(static_cast<double>(others.size()));
  });
}

void fly(Query<Position, const Velocity> birds) {
  for (auto [bird, position, velocity] : birds) position += velocity.value;
}

void add_up(Totals<Sightings> last_tick, Sightings& sightings) { sightings.total += last_tick.all().sum; }

void hatch(Start start, int birds, double side, bool clump) {
  Random random = start.random();
  for (int bird = 0; bird < birds; ++bird) {
    const double margin = clump && bird % 10 != 0 ? 0.45 * side : 0;
    const Position position{random.uniform(margin, side - margin), random.uniform(margin, side - margin)};
    start.spawn(position, Velocity{random.direction2()});
  }
}

double mean_neighbours(const World& world) {
  return (world.global<Sightings>().total + world.totals<Sightings>().all().sum) /
         static_cast<double>(std::max<std::uint64_t>(world.size() * world.tick(), 1));
}

}  // namespace

int main(int argc, char** argv) {
  int birds = 80'000;
  double side = 400;
  bool clump = false;
  bool loop = false;
  std::string png;

  Program program{"flock", "Birds on a wrapping square, each steering by the others within sight."};
  program.option("--birds", birds, "How many birds", {.min = 0, .max = 50'000'000});
  program.option("--side", side, "The side of the square", {.min = 2 * sight + 1, .max = 1e9});
  program.option("--clump", clump, "Start 90% of the birds in 1% of the area");
  program.option("--loop", loop, "Visit neighbours in a plain loop, not with the vectorised sum");
  program.output("--png", png, "Draw the birds and the cell borders at the end", ".png");
  program.on_finish([&](const World& world, Result& result) {
    result.set("mean_neighbours", mean_neighbours(world));
    if (!png.empty()) write_picture(png, world, side);
  });

  return program.run(argc, argv, [&] {
    Game game{{.edges = Edges::wrap, .bounds = {.max = {side, side}}, .reach = sight}};
    game.on_start([&](Start start) { hatch(start, birds, side, clump); });
    game.system("steer", loop ? steer<true> : steer<false>).system<fly>();
    game.global<Sightings>().background<add_up>();
    return game;
  });
}
