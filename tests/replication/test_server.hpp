#pragma once

#include <shardless/shardless.hpp>
#include <shardless/testing/rehearsal.hpp>

#include <gmock/gmock.h>

#include <list>

namespace shardless::test {

using testing::HasSubstr;

/// Metres in each tick.
struct Movement {
  DVec3 step{};
  static void describe(auto& field) { field("step", &Movement::step); }
};

/// Adds one to the `Health` every so many ticks.
struct Healing {
  std::uint64_t every = 1;
  static void describe(auto& field) { field("every", &Healing::every); }
};

struct Health {
  int value = 0;
  static void describe(auto& field) { field("value", &Health::value); }
};

struct Team {
  std::uint8_t id = 0;
  std::string name{};
  static void describe(auto& field) {
    field("id", &Team::id);
    field("name", &Team::name);
  }
};

struct Purse {
  int gold = 0;
  int rank = 0;
  static void describe(auto& field) {
    field("gold", &Purse::gold, owner_only);
    field("rank", &Purse::rank);
  }
};

struct Bag {
  std::vector<int> items{};
  static void describe(auto& field) { field("items", &Bag::items); }
};

struct Friends {
  EntityId best{};
  std::vector<EntityId> others{};
  static void describe(auto& field) {
    field("best", &Friends::best);
    field("others", &Friends::others);
  }
};

struct Boss {};

inline void walk(Query<Position, const Movement> walkers) {
  for (auto [walker, position, movement] : walkers) position += movement.step;
}

inline void heal(Query<Health, const Healing> patients, const Time& time) {
  for (auto [patient, health, healing] : patients) health.value += time.tick % healing.every == 0 ? 1 : 0;
}

inline Protocol usual_protocol(const ProtocolOptions& options = {}) {
  return Protocol{options}.replicate<Health, Team, Purse, Bag, Friends, Boss>();
}

inline constexpr WorldOptions square{.edges = Edges::clamp, .bounds = {.max = {1024, 1024}}, .tick_hz = 20};
inline constexpr WorldOptions torus{.edges = Edges::wrap, .bounds = {.max = {1024, 1024}}, .tick_hz = 20};

struct ServerSetup {
  WorldOptions world = square;
  Protocol protocol = usual_protocol();
  GatewayOptions gateway{};
  RunOptions run{.threads = 1, .cells = 4};
  NetworkConditions network{};
  std::uint64_t seed = 1;
  std::size_t gateways = 1;
  std::function<void(Game&)> extend{};
};

/// A client, and what its callbacks have told it.
struct Player {
  explicit Player(Client& own) : client(own) {
    client.on_enter([this](const RemoteEntity& entity) { note(entered, entity); });
    client.on_change([this](const RemoteEntity& entity) { note(changed, entity); });
    client.on_leave([this](const RemoteEntity& entity, Departure why) {
      ++(why == Departure::destroyed ? destroyed : left)[entity.id()];
    });
  }

  template <class Component>
  std::optional<Component> get(EntityId id) const {
    const auto entity = client.find(id);
    return entity ? entity->get<Component>() : std::nullopt;
  }
  bool sees(EntityId id) const { return client.find(id).has_value(); }

  Client& client;
  std::map<EntityId, int> entered;
  std::map<EntityId, int> changed;
  std::map<EntityId, int> left;
  std::map<EntityId, int> destroyed;
  /// Is shown each entity that enters or changes.
  Client::OnEntity inspect;

 private:
  void note(std::map<EntityId, int>& counts, const RemoteEntity& entity) const {
    ++counts[entity.id()];
    if (inspect) inspect(entity);
  }
};

/// A rehearsal of the small game above. Edits show in the next tick.
class TestServer {
 public:
  explicit TestServer(const ServerSetup& setup = {})
      : rehearsal(game_for(setup), {.run = setup.run,
                                    .network = setup.network,
                                    .seed = setup.seed,
                                    .gateways = setup.gateways,
                                    .log = [this](std::string_view text) { (log += text) += '\n'; }}) {}

  EntityId submit(Bytes bytes) { return rehearsal.live().submit({.bytes = std::move(bytes)}); }
  EntityId spawn(const auto&... components) { return submit(edit::spawn(components...)); }
  void set(EntityId id, const auto& component) { submit(edit::set(id, component)); }
  void despawn(EntityId id) { submit(edit::despawn(id)); }

  Player& connect(std::uint64_t user, const ClientSetup& setup = {}) {
    return players_.emplace_back(rehearsal.connect(UserId{user}, setup));
  }
  /// Connects, and on a good network waits for all that is in view.
  Player& join(std::uint64_t user, const ClientSetup& setup = {}) {
    Player& player = connect(user, setup);
    EXPECT_TRUE(rehearsal.step_until([&] { return player.client.state() == Client::State::connected; }))
        << player.client.problem();
    step(10);
    return player;
  }

  void step(std::uint64_t ticks = 1) { rehearsal.step(ticks); }
  const World& world() const { return rehearsal.world(); }

  /// Loses the next packets that go to clients.
  void drop(int packets) {
    rehearsal.set_filter([packets](const Rehearsal::Packet& packet) mutable {
      return !packet.is_to_client || packets-- <= 0;
    });
  }

  /// How many entities the client lacks, has in excess, or has with another position or health.
  std::size_t differences(const Player& player) const {
    std::size_t alike = 0;
    world().each<const Position, Optional<const Health>>(
        [&](EntityId id, const Position& position, const Health* health) {
          const auto place = player.get<Position>(id);
          if (place && length(place->xyz() - position.xyz()) < 0.009 &&
              player.get<Health>(id).value_or(Health{-1}).value == (health != nullptr ? health->value : -1))
            ++alike;
        });
    return std::max(world().size(), player.client.entities().size()) - alike;
  }

  std::string log;
  Rehearsal rehearsal;

 private:
  static Game game_for(const ServerSetup& setup) {
    Game game{setup.world};
    game.system<walk>().system<heal>();
    if (setup.extend) setup.extend(game);
    serve(game, setup.protocol, setup.gateway);
    return game;
  }

  std::list<Player> players_;
};

inline Avatar avatar_of(std::uint64_t user) { return {UserId{user}}; }
inline Interest watching(Constraint constraint, const WatchOptions& options = {}) {
  return Interest{}.watch(std::move(constraint), options);
}

/// The text of the `UsageError` that it throws.
inline std::string usage_error(const std::function<void()>& action) {
  try {
    action();
  } catch (const UsageError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace shardless::test
