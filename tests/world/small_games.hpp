#pragma once

#include "world/support.hpp"

namespace shardless::test {

inline std::string refusal_of(const Game& game) {
  return error_from<UsageError>([&] { World{game, one_cell}; });
}

inline Game two_entities() {
  return Game{square}.component<Count>().component<Score>().on_start([](Start start) {
    start.spawn(Position{1, 1}, Count{1}, Score{});
    start.spawn(Position{1000, 1000}, Count{2}, Score{});
  });
}

/// Counts 1 to 4: plain, red, with a score, and red with a score but no position.
inline Game four_kinds() {
  Game game{square};
  game.component<Count>().component<Score>().component<Red>().component<Blue>();
  game.on_start([](Start start) {
    start.spawn(Position{511, 511}, Count{1});
    start.spawn(Position{513, 511}, Count{2}, Red{});
    start.spawn(Position{511, 513}, Count{3}, Score{30});
    start.spawn(Count{4}, Score{40}, Red{});
  });
  return game;
}

struct Tide {};

inline void grow(Query<Count> /*all*/, const Time& /*time*/) {}

}  // namespace shardless::test
