#pragma once

#include "rules.hpp"
#include "server/squad.hpp"

#include <shardless/testing/rehearsal.hpp>

#include <gmock/gmock.h>

#include <list>
#include <source_location>

namespace arena {

struct TestPlayer {
  TestPlayer(Client& its_client, const Map& map) : client(its_client), prediction(client, rules(map)) {}

  EntityId body() const { return client.avatar(); }

  Client& client;
  Prediction<Command> prediction;
  /// Its presses count once.
  Command held;
};

/// The arena on the seeded network, with cells of 24 m and a worker for the AI.
class Arena : public testing::Test {
 protected:
  void open(const Match& match = {.free_ai = 0}) {
    stage = std::make_unique<Rehearsal>(
        server(map, match),
        RehearsalOptions{.run = {.threads = 1, .cells = 16, .workers = 3}, .network = {.delay_ms = 40}});
  }

  /// The first is blue, the second red, and so on.
  TestPlayer& join(DVec2 place) {
    if (!stage) open();
    TestPlayer& player = players.emplace_back(stage->connect({players.size() + 1}), map);
    until([&] { return player.prediction.tick() != 0; });
    put(player.body(), place);
    play(60);
    return player;
  }

  void play(std::uint64_t ticks) {
    for (; ticks > 0; --ticks) {
      for (TestPlayer& player : players) {
        player.prediction.update([&] {
          const Command command = player.held;
          player.held.presses = 0;
          return command;
        });
      }
      stage->step();
    }
  }

  /// Returns how many ticks it took.
  int until(const std::function<bool()>& holds,
            const std::source_location& where = std::source_location::current()) {
    int ticks = 0;
    for (; !holds(); play(1)) {
      if (++ticks > 1500) throw std::runtime_error{"waited in vain in line " + std::to_string(where.line())};
    }
    return ticks;
  }

  void press(TestPlayer& player, auto button, DVec2 pointer = {}) {
    if (pointer != DVec2{}) player.held.aim_at(pointer - place_of(player.body()));
    player.held.presses = bit_of(button);
    play(20);
  }

  EntityId summon(TestPlayer& player) {
    press(player, Press::summon);
    return get<Squad>(player.body()).followers.back().id;
  }

  void submit(Bytes edit) { stage->live().submit({.bytes = std::move(edit)}); }
  void put(EntityId id, DVec2 place) { submit(edit::set(id, Position::at(place))); }
  void kill(EntityId id) { submit(edit::send(id, HealthChange{-1000})); }

  const World& world() const { return stage->world(); }
  template <class Component>
  Component get(EntityId id) const {
    return world().get<Component>(id).value();
  }
  DVec2 place_of(EntityId id) const { return get<Position>(id).xy(); }

  /// The one that is nearest to the place.
  template <class Component>
  EntityId find(DVec2 place) const {
    std::pair<double, EntityId> nearest{HUGE_VAL, {}};
    world().each<const Position, With<Component>>([&](EntityId id, const Position& position) {
      nearest = std::min(nearest, {distance(position.xy(), place), id});
    });
    return nearest.second;
  }

  Map map{2};
  std::unique_ptr<Rehearsal> stage;
  std::list<TestPlayer> players;
};

}  // namespace arena
