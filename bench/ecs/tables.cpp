// Entities that get a new set of components in every tick, so that tables keep falling out of use.

#include <shardless/shardless.hpp>

#include "base/process/this_process.hpp"
#include "support/main.hpp"
#include "support/timing.hpp"

using namespace shardless;

namespace {

constexpr auto flags = std::make_index_sequence<24>{};

template <std::size_t Bit>
struct Flag {};

template <std::size_t... Bits>
Game make_game(int count, std::index_sequence<Bits...> /*bits*/) {
  Game game{{.edges = Edges::clamp, .bounds = {.max = {1000, 1000}}}};
  (game.component<Flag<Bits>>(), ...);
  game.on_start([count](Start start) {
    Random random = start.random();
    for (int made = 0; made < count; ++made)
      start.spawn(Position{random.uniform(0, 1000), random.uniform(0, 1000)});
  });
  return game.system("change", [](Query<With<Position>> all) {
    all.each([](Entity entity) {
      Random random = entity.random();
      ((random.chance(0.5) ? entity.add<Flag<Bits>>() : entity.remove<Flag<Bits>>()), ...);
    });
  });
}

void measure(int count, int ticks) {
  constexpr int window = 20;
  World world{make_game(count, flags), {.threads = 1}};
  const auto report = [&](const char* name) {
    std::vector<double> times(window);
    for (double& time : times) time = bench::milliseconds([&] { world.step(); });
    return fmt::format(R"("{}": {{"ms": {}, "bytes": {}}})", name, bench::quantile(times, 0.5),
                       resident_bytes());
  };
  const std::string early = report("early");
  world.step(std::max(0, ticks - (2 * window)));
  fmt::print("{{{}, {}}}", early, report("late"));
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run_with_numbers(argc, argv, {"ENTITIES", "TICKS"},
                                 [](const std::vector<int>& numbers) { measure(numbers[0], numbers[1]); });
}
