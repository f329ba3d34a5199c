// A serving world in which one entity in a hundred throws in every tick, and the same in which none does.

#include <shardless/shardless.hpp>

#include "support/main.hpp"
#include "support/timing.hpp"

using namespace shardless;

namespace {

struct Walker {
  Vec2 velocity{};
  bool is_clumsy = false;
  static void describe(auto& field) {
    field("velocity", &Walker::velocity);
    field("is_clumsy", &Walker::is_clumsy);
  }
};

struct Nudge {};

using Walkers = Query<Position, const Walker>;

void walk(Entity /*entity*/, Position& position, const Walker& walker) {
  position += walker.velocity;
  if (walker.is_clumsy) throw std::runtime_error("it fell");
}

void add_loop(Game& game, std::string_view loop) {
  if (loop == "for") {
    game.system("walk", [](Walkers all) {
      for (auto [entity, position, walker] : all) walk(entity, position, walker);
    });
  } else if (loop == "each") {
    game.system("walk", [](Walkers all) { all.each(walk); });
  } else if (loop == "parallel_each") {
    game.system("walk", [](Walkers all) { all.parallel_each(walk); });
  } else {
    game.system("nudge", [](Query<With<Walker>> all) {
      for (auto [entity] : all) entity.send(entity.id(), Nudge{});
    });
    game.system("walk", [](Inbox<Nudge, Position, const Walker> nudges) {
      for (auto [nudge, entity, position, walker] : nudges) walk(entity, position, walker);
    });
  }
}

struct Timing {
  double tick_ms;
  std::size_t faults;
};

Timing measure(std::string_view loop, int walkers, int cells, bool has_faults) {
  constexpr int ticks = 10;
  const double side = std::sqrt(2.0 * walkers) + 40;
  Game game{{.edges = Edges::wrap, .bounds = {.max = {side, side}}}};
  game.on_start([=](Start start) {
    Random random = start.random();
    for (int walker = 0; walker < walkers; ++walker) {
      const Position place{random.uniform(0, side), random.uniform(0, side)};
      start.spawn(place, Walker{0.1F * random.direction2(), has_faults && walker % 100 == 0});
    }
  });
  add_loop(game, loop);
  World world{game, {.on_fault = OnFault::set_aside, .cells = cells}};
  std::size_t faults = 0;
  world.subscribe({}, [&](const auto& frame) { faults = frame->faults.size(); });
  world.step(2);
  const double tick_ms = bench::milliseconds([&] { world.step(ticks); }) / ticks;
  if (faults != (has_faults ? static_cast<std::size_t>(walkers) / 100 : 0))
    throw std::logic_error(fmt::format("the last tick had {} faults", faults));
  return {tick_ms, faults};
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run_with_numbers(argc, argv, {"WALKERS", "CELLS"}, [](const std::vector<int>& numbers) {
    std::string report;
    std::size_t faults = 0;
    for (const std::string_view loop : {"for", "each", "parallel_each", "inbox"}) {
      const Timing sound = measure(loop, numbers[0], numbers[1], false);
      const Timing faulty = measure(loop, numbers[0], numbers[1], true);
      report +=
          fmt::format(R"("{}": {{"sound_ms": {}, "faulty_ms": {}}}, )", loop, sound.tick_ms, faulty.tick_ms);
      faults = faulty.faults;
    }
    fmt::print(R"({{{}"faults": {}}})", report, faults);
  });
}
