// Movers alone, and the same among scenery that no system touches.

#include <shardless/shardless.hpp>

#include "support/main.hpp"
#include "support/timing.hpp"

using namespace shardless;

namespace {

struct Velocity {
  Vec2 value{};
  static void describe(auto& field) { field("value", &Velocity::value); }
};

struct Tree {
  float height = 0;
  static void describe(auto& field) { field("height", &Tree::height); }
};

void move(Query<Position, const Velocity> movers) {
  for (auto [mover, position, velocity] : movers) position += velocity.value;
}

Game make_game(int movers, int trees, double side) {
  Game game{{.edges = Edges::wrap, .bounds = {.max = {side, side}}}};
  return game.component<Tree>().system<move>().on_start([=](Start start) {
    Random random = start.random();
    const auto place = [&] { return Position{random.uniform(0, side), random.uniform(0, side)}; };
    for (int mover = 0; mover < movers; ++mover) {
      const Position position = place();
      start.spawn(position, Velocity{random.direction2()});
    }
    for (int tree = 0; tree < trees; ++tree) start.spawn(place(), Tree{10});
  });
}

void measure(int movers, int trees) {
  constexpr int turns = 20;
  constexpr int ticks_each = 50;
  const double side = std::sqrt(2.0 * trees);
  World alone{make_game(movers, 0, side)};
  World among{make_game(movers, trees, side)};
  double alone_ms = 0;
  double among_ms = 0;
  for (int turn = 0; turn < turns; ++turn) {
    alone_ms += bench::milliseconds([&] { alone.step(ticks_each); });
    among_ms += bench::milliseconds([&] { among.step(ticks_each); });
  }
  fmt::print(R"({{"alone_ms": {}, "among_ms": {}, "entities": {}, "cells": {}}})",
             alone_ms / (turns * ticks_each), among_ms / (turns * ticks_each), among.size(),
             among.cells().size());
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run_with_numbers(argc, argv, {"MOVERS", "TREES"},
                                 [](const std::vector<int>& numbers) { measure(numbers[0], numbers[1]); });
}
