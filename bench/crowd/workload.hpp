// Players who walk about a wrapping square, each with a client.
#pragma once

#include "scenes.hpp"

#include <shardless/client/client.hpp>
#include <shardless/shardless.hpp>

#include <numbers>

namespace crowd {

using namespace shardless;

inline constexpr float full_turn = 2 * std::numbers::pi_v<float>;

struct Heading {
  float radians = 0;
  static void describe(auto& field) { field("radians", &Heading::radians, angle(8)); }
};

/// A client's input, and the last that its avatar has had.
struct Turn {
  float per_second = 0;
  static void describe(auto& field) { field("per_second", &Turn::per_second); }
};

struct Team {
  std::uint8_t id = 0;
  static void describe(auto& field) { field("id", &Team::id); }
};

inline Team team_of(UserId user) { return {static_cast<std::uint8_t>(user.value % 2)}; }

inline Protocol protocol(const Scene& scene) {
  Protocol protocol =
      Protocol{}.replicate<Heading>().from_clients<Turn>({.reliability = Reliability::unreliable});
  if (scene.has_teams()) protocol.replicate<Team>(server_only);
  return protocol;
}

inline Interest interest_of(const Scene& scene) {
  using namespace where;
  Interest interest;
  for (const Rule& rule : scene.rules) {
    Constraint seen = rule.radius == everywhere ? everything() : sphere(rule.radius);
    if (rule.cone_range != 0) seen = seen || (cone(rule.cone_range, cone_half_angle) && !same(&Team::id));
    if (rule.nearest != 0) {
      interest.nearest(rule.nearest, seen, rule.hz);
    } else if (!rule.has_heading) {
      interest.watch<Position>(seen, {.hz = rule.hz});
    } else if (!rule.has_position) {
      interest.watch<Heading>(seen, {.hz = rule.hz});
    } else {
      interest.watch(seen, {.hz = rule.hz});
    }
  }
  return interest;
}

inline Game make_game(const Scene& scene, std::size_t clients) {
  const double side = scene.side_for(clients);
  Game game{{.edges = Edges::wrap, .bounds = {{0, 0}, {side, side}}, .reach = 4, .tick_hz = tick_hz}};
  game.background("join", [side, has_teams = scene.has_teams()](Mail<Unclaimed<Connected>> newcomers) {
    for (const auto newcomer : newcomers) {
      Random random = newcomer.random();
      const UserId user = newcomer.sender().user;
      const Position place{random.uniform(0, side), random.uniform(0, side)};
      const Heading heading{static_cast<float>(random.uniform(0, full_turn))};
      if (has_teams) {
        newcomer.spawn(place, Avatar{user}, heading, Turn{}, team_of(user),
                       Orientation::heading(heading.radians));
      } else {
        newcomer.spawn(place, Avatar{user}, heading, Turn{});
      }
    }
  });
  game.system("steer", [](Inbox<Turn, Turn> inputs) {
    for (auto [input, player, turn] : inputs) turn = *input;
  });
  game.system("walk", [](Query<Position, Heading, const Turn> players, const Time& time) {
    for (auto [player, position, heading, turn] : players) {
      heading.radians = std::remainder(heading.radians + (turn.per_second * time.step), full_turn);
      position += walking_speed * time.step * Vec2{maths::cos(heading.radians), maths::sin(heading.radians)};
    }
  });
  if (scene.has_teams()) {
    game.system("face", [](Query<Orientation, const Heading> players) {
      for (auto [player, orientation, heading] : players) orientation = Orientation::heading(heading.radians);
    });
  }
  serve(game, protocol(scene), {.interest = interest_of(scene)});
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
