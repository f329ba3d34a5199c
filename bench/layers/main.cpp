// A 60 Hz world in real time, with 100 ms of thinking in every 12th tick. It counts the ticks that end late.

#include <shardless/shardless.hpp>

#include <fmt/format.h>

#include <chrono>
#include <thread>

using namespace shardless;

namespace {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr int walkers = 10'000;
constexpr double side = 500;
constexpr int tick_hz = 60;
constexpr std::uint32_t every = 12;
constexpr Milliseconds thinking{100};

struct Velocity {
  Vec2 value{};
  static void describe(auto& field) { field("value", &Velocity::value); }
};

struct Goal {
  Vec2 heading{};
  std::uint32_t thoughts = 0;
  static void describe(auto& field) {
    field("heading", &Goal::heading);
    field("thoughts", &Goal::thoughts);
  }
};

void steer(Query<Velocity, const Goal> all, Near<> near) {
  for (auto [walker, velocity, goal] : all)
    velocity.value = goal.heading - (0.1F * near.within(walker, 5).sum([](Vec2 offset) { return offset; }));
}

void walk(Query<Position, const Velocity> all, const Time& time) {
  for (auto [walker, position, velocity] : all) position += velocity.value * time.step;
}

void think(Query<Goal> all, const Time& time) {
  if (time.tick % every != 1) return;
  auto busy_until = Clock::now() + Milliseconds{};
  for (auto [walker, goal] : all) {
    goal = {walker.random().direction2(), goal.thoughts + 1};
    // It keeps a core busy, as real thinking would.
    for (busy_until += thinking / walkers; Clock::now() < busy_until;) {
    }
  }
}

Game make_game(bool in_a_layer) {
  Game game{{.edges = Edges::wrap, .bounds = {.max = {side, side}}, .reach = 5, .tick_hz = tick_hz}};
  game.on_start([](Start start) {
    Random random = start.random();
    for (int walker = 0; walker < walkers; ++walker)
      start.spawn(Position{random.uniform(0, side), random.uniform(0, side)}, Velocity{}, Goal{});
  });
  game.system<steer>().system<walk>();
  if (in_a_layer) {
    game.layer("thinking", {.every = every}).system<think>();
  } else {
    game.system<think>();
  }
  return game;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments{argv + 1, argv + argc};
  const long ticks = arguments.size() == 2 ? std::strtol(arguments[1].c_str(), nullptr, 10) : 0;
  if (ticks <= 0 || (arguments[0] != "layer" && arguments[0] != "base")) {
    fmt::print(stderr, "usage: bench_layers layer|base TICKS\n");
    return 2;
  }

  World world{make_game(arguments[0] == "layer"), {.threads = 1}};
  constexpr Milliseconds period{1000.0 / tick_hz};
  int late_ticks = 0;
  Milliseconds longest{};
  double waited = 0;
  auto due = Clock::now() + Milliseconds{};
  for (long tick = 0; tick < ticks; ++tick) {
    std::this_thread::sleep_until(due);
    world.step();
    const Milliseconds took = Clock::now() - due;
    late_ticks += took > period ? 1 : 0;
    longest = std::max(longest, took);
    for (const LateLayer& late : world.late_layers()) waited += 1000 * late.seconds;
    due += std::max(took, period);
  }
  fmt::print(R"({{"late_ticks": {}, "longest_tick_ms": {}, "layer_wait_ms": {}, "thoughts": {}}})"
             "\n",
             late_ticks, longest.count(), waited, world.get<Goal>(world.entities().front())->thoughts);
}
