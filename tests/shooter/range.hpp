// A small shooter, and a stage that plays it on the seeded network.
#pragma once

#include <shardless/shooter/shooter.hpp>
#include <shardless/testing/rehearsal.hpp>

#include <gmock/gmock.h>

#include <list>

namespace shardless::range {

using namespace shooter;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

enum Button : std::uint8_t { throws = 1, shoots = 2, claps = 4 };

struct Stick {
  Vec2 move{};
  /// Where a shot ends, from the shooter.
  Vec2 aim{};
  std::uint32_t number = 0;
  std::uint8_t presses = 0;

  static void describe(auto& field) {
    field("move", &Stick::move);
    field("aim", &Stick::aim);
    field("number", &Stick::number);
    field("presses", &Stick::presses);
  }
};

struct Motion {
  Vec2 velocity{};
  float heading = 0;
  std::uint32_t claps = 0;

  static void describe(auto& field) {
    field("velocity", &Motion::velocity, quantised(0.03));
    field("heading", &Motion::heading, angle(7));
    field("claps", &Motion::claps);
  }
};

struct Frozen {
  std::uint64_t until = 0;
  static void describe(auto& field) { field("until", &Frozen::until); }
};

struct Bolt {
  Vec2 step{};
  static void describe(auto& field) { field("step", &Bolt::step, quantised(0.007)); }
};

/// It draws runners to it.
struct Magnet {
  float pull = 0;
  static void describe(auto& field) { field("pull", &Magnet::pull, quantised(0.03)); }
};

/// It goes round a point.
struct Orbit {
  Position centre{};
  double radius = 0;

  static void describe(auto& field) {
    field("centre", &Orbit::centre);
    field("radius", &Orbit::radius);
  }
};

struct Clap {
  std::uint32_t count = 0;
  static void describe(auto& field) { field("count", &Clap::count); }
};

Protocol protocol();
/// With the shared systems alone.
Game rules(const WorldOptions& world);

inline constexpr WorldOptions usual_world{
    .edges = Edges::clamp, .bounds = {{-100, -100}, {100, 100}}, .reach = 4};

struct Player {
  Player(Client& its_client, const Game& game, const PredictionOptions& options);

  Position position() const { return prediction.get<Position>(client.avatar()).value(); }

  Client& client;
  Prediction<Stick> prediction;
  /// It is called for each tick. If there is none, `held` is the input, and its presses count once.
  std::function<Stick()> script;
  Stick held;
  std::vector<Correction> corrections;
};

class Range : public testing::Test {
 protected:
  struct Setup {
    /// The whole round trip.
    double ping_ms = 0;
    double jitter_ms = 0;
    double loss = 0;
    RunOptions run{};
    WorldOptions world = usual_world;
    std::function<void(Game&)> extend{};
    GatewayOptions gateway{};
  };

  void open(const Setup& setup);
  /// Returns once its clock has settled.
  Player& join(std::uint64_t user = 1, const PredictionOptions& options = {}, const ClientSetup& setup = {});
  void play(std::uint64_t ticks);
  void let_clients_run();

  const World& world() const { return stage->world(); }
  InputTiming timing_of(const Player& player) const {
    return world().get<InputTiming>(player.client.avatar()).value();
  }
  EntityId submit(Bytes edit, std::uint64_t tick = 0) {
    return stage->live().submit({tick, 0, std::move(edit)});
  }
  /// Drops all that clients send, for so many ticks.
  void mute(std::uint64_t ticks);
  int worker_at(const Position& position) const;

  Game game;
  /// What the server has given each avatar, by tick.
  std::map<std::uint64_t, Controls<Stick>> applied;
  std::vector<Hit> hits;
  std::unique_ptr<Rehearsal> stage;
  std::list<Player> players;
};

}  // namespace shardless::range
