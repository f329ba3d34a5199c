// Players who walk about a wrapping square, each with a client that sees about 1,488 of them.
#pragma once

#include <shardless/client/client.hpp>
#include <shardless/shardless.hpp>

#include <numbers>

namespace crowd {

using namespace shardless;

inline constexpr double tick_hz = 30;
inline constexpr float full_turn = 2 * std::numbers::pi_v<float>;
inline constexpr double square_metres_each = 100;
inline constexpr double outer_radius = 217.6;

struct Heading {
  float radians = 0;
  static void describe(auto& field) { field("radians", &Heading::radians, angle(8)); }
};

/// A client's input, and the last that its avatar has had.
struct Turn {
  float per_second = 0;
  static void describe(auto& field) { field("per_second", &Turn::per_second); }
};

inline Protocol protocol() {
  return Protocol{}.replicate<Heading>().from_clients<Turn>({.reliability = Reliability::unreliable});
}

inline double side_for(std::size_t clients) {
  return std::sqrt(static_cast<double>(clients) * square_metres_each);
}

inline Game make_game(std::size_t clients) {
  const double side = side_for(clients);
  Game game{{.edges = Edges::wrap, .bounds = {{0, 0}, {side, side}}, .reach = 4, .tick_hz = tick_hz}};
  game.background("join", [side](Mail<Unclaimed<Connected>> newcomers) {
    for (const auto newcomer : newcomers) {
      Random random = newcomer.random();
      const Position place{random.uniform(0, side), random.uniform(0, side)};
      newcomer.spawn(place, Avatar{newcomer.sender().user},
                     Heading{static_cast<float>(random.uniform(0, full_turn))}, Turn{});
    }
  });
  game.system("steer", [](Inbox<Turn, Turn> inputs) {
    for (auto [input, player, turn] : inputs) turn = *input;
  });
  game.system("walk", [](Query<Position, Heading, const Turn> players, const Time& time) {
    for (auto [player, position, heading, turn] : players) {
      heading.radians = std::remainder(heading.radians + (turn.per_second * time.step), full_turn);
      position += 5 * time.step * Vec2{maths::cos(heading.radians), maths::sin(heading.radians)};
    }
  });
  serve(game, protocol(),
        {.interest = Interest{}.bands({{22.6, 30}, {50.5, 10}, {127.7, 2}, {outer_radius, 0.5}})});
  return game;
}

/// Sends an input in every tick, and picks a new turn once a second.
class Walker {
 public:
  explicit Walker(UserId user) : random_(mix(user.value)), ticks_(user.value) {}

  void play(Client& client) {
    if (++ticks_ % static_cast<std::uint64_t>(tick_hz) == 0)
      turn_ = {static_cast<float>(random_.uniform(-1, 1)) * full_turn / 4};
    client.send(turn_);
  }

 private:
  Random random_;
  std::uint64_t ticks_;
  Turn turn_;
};

}  // namespace crowd
