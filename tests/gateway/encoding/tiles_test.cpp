// Crowds that are large and alike enough to be sent in packed runs.

#include "client/replica/replica.hpp"
#include "replication/test_server.hpp"
#include "testing/rehearsal_access.hpp"

namespace shardless::test {
namespace {

/// Walkers, and a client that is held to what the world was at the tick of each update.
class Crowd {
 public:
  explicit Crowd(std::uint64_t seed, const Interest& interest = watching(where::everything()),
                 double bytes_per_second = 256'000)
      : server({.world = torus, .gateway = {.bytes_per_second = bytes_per_second}, .seed = seed}),
        random_(mix(seed)) {
    server.rehearsal.live().subscribe({}, [this](const auto&) {
      server.world().each<const Position>(
          [&](EntityId id, const Position& position) { past_[{id, server.world().tick()}] = position; });
    });
    server.spawn(Position{512, 512}, avatar_of(1), interest);
    grow_to(200);
    player = &server.join(1);
    player->inspect = [this](const RemoteEntity& entity) {
      const Position truth = past_.at({entity.id(), entity.tick()});
      EXPECT_LT(length(entity.get<Position>().value().xyz() - truth.xyz()), 0.009)
          << to_string(entity.id()) << " at tick " << entity.tick();
      farthest = std::max(farthest, length(truth.xy() - DVec2{512}));
    };
  }

  void grow_to(std::size_t count) {
    while (walkers_.size() < count)
      walkers_.push_back(
          server.spawn(Position{random_.uniform(200, 800), random_.uniform(200, 800)}, stride()));
  }
  void shrink_to(std::size_t count) {
    while (walkers_.size() > count) {
      std::swap(walkers_[random_.below(walkers_.size())], walkers_.back());
      server.despawn(walkers_.back());
      walkers_.pop_back();
    }
  }
  /// One stops, one sets off, and one runs faster than the common format allows.
  void stir() {
    for (const Movement movement : {Movement{}, stride(), Movement{10.0 * stride().step}})
      server.set(walkers_[random_.below(walkers_.size())], movement);
  }
  void scatter() {
    for (const EntityId id : walkers_) server.set(id, Movement{60.0 * stride().step});
  }
  void halt() {
    for (const EntityId id : walkers_) server.set(id, Movement{});
  }

  TestServer server;
  Player* player = nullptr;
  /// From the avatar, in any update.
  double farthest = 0;

 private:
  Movement stride() { return {{random_.uniform(-0.1, 0.1), random_.uniform(-0.1, 0.1), 0}}; }

  Random random_;
  std::vector<EntityId> walkers_;
  std::map<std::pair<EntityId, std::uint64_t>, Position> past_;
};

TEST(PackedRuns, AnUpdateInACrowdTakesFewerBitsThanItsValuesAndAHandle) {
  Crowd crowd{1};
  crowd.server.step(20);
  const GatewayStatistics before = crowd.server.rehearsal.statistics();
  crowd.server.step(20);
  const GatewayStatistics after = crowd.server.rehearsal.statistics();
  const std::uint64_t updates = after.updates - before.updates;
  EXPECT_GT(updates, 3900U);
  // A step of up to 10 cm takes at least five bits for each axis, and a handle eight.
  EXPECT_LT(8 * (after.bytes_sent - before.bytes_sent), 18 * updates);
}

TEST(PackedRuns, SeatsAreReassignedOnABadNetworkAndNoEntityGetsAnothersValues) {
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    SCOPED_TRACE(seed);
    Crowd crowd{seed,
                seed % 2 == 1 ? watching(where::everything()) : Interest{}.bands({{250, 0}, {800, 10}})};
    crowd.server.rehearsal.set_network({100, 100, 0.04 * static_cast<double>(seed - 1), 0.1});
    for (int tick = 0; tick < 80; ++tick) {
      const std::size_t size = tick / 20 == 2 ? 30 : 200;
      crowd.shrink_to(size - 3);
      crowd.grow_to(size);
      crowd.stir();
      crowd.server.step();
    }
    crowd.halt();
    crowd.server.step(60);
    EXPECT_EQ(crowd.server.differences(*crowd.player), 0U);
  }
}

TEST(PackedRuns, WhatIsSentAgainOrLateIsNeverOfAnEntityThatHasLeftTheView) {
  for (const double bytes_per_second : {1500.0, 256'000.0}) {
    Crowd crowd{1, Interest{}.bands({{100, 5}, {200, 1}}), bytes_per_second};
    crowd.server.rehearsal.set_network({100, 100, 0.2, 0.1});
    crowd.scatter();
    crowd.server.step(150);
    EXPECT_THAT(crowd.farthest, testing::AllOf(testing::Gt(195), testing::Lt(200.01)));
  }
}

TEST(PackedRuns, OneWithoutALeafOrWithTooManyTilesIsRefused) {
  const Protocol protocol{};
  for (const auto& [tile_bits, why] : {std::pair{20, "sends no leaf"}, {21, "too many tiles"}}) {
    protocol::BitWriter out;
    out.put(100, protocol::tick_bits);
    out.put(1, protocol::handle_width_bits);
    out.put(tile_bits, protocol::tile_width_bits);
    out.put(static_cast<unsigned>(protocol::Run::packed_run), protocol::run_kind_bits);
    out.put_count(1);
    out.put(0, 8);
    client_side::Replica replica{
        {.tick = 99, .tick_hz = 20}, protocol::WireSchema::of(protocol), protocol, 0};
    EXPECT_THAT([&] { replica.apply(out.bytes(), {}); }, testing::ThrowsMessage<InputError>(HasSubstr(why)));
  }
}

TEST(Tiles, ACrowdThatGathersAndThinsOutIsSeenExactlyThroughout) {
  TestServer server{{.world = torus, .gateway = {.interest = watching(where::sphere(40))}}};
  server.spawn(Position{500, 500}, avatar_of(1));
  const Player& player = server.join(1);
  Random random{1};
  std::vector<EntityId> ids;
  // Its cell is divided twice, and then joined again.
  for (const std::size_t size : {100, 400, 1500, 300, 50}) {
    for (; ids.size() > size; ids.pop_back()) server.despawn(ids.back());
    while (ids.size() < size) {
      ids.push_back(server.spawn(Position{455.0 + random.below(85), 455.0 + random.below(85)},
                                 Movement{{random.below(3) - 1, random.below(3) - 1, 0}}));
    }
    server.step(8);
    for (const EntityId id : ids) {
      const Position truth = server.world().get<Position>(id).value();
      ASSERT_EQ(player.get<Position>(id),
                length(truth.xy() - 500.0) <= 40 ? std::optional{truth} : std::nullopt);
    }
  }
}

TEST(Tiles, LargeEntitiesThatShareOneAllArriveOnALossyNetworkAndThenComeNoMore) {
  TestServer server{{.network = {.delay_ms = 100, .loss = 0.25}}};
  std::vector<EntityId> ids;
  for (int index = 0; index < 40; ++index)
    ids.push_back(server.spawn(Position{5, 5}, Bag{std::vector(index % 2 == 0 ? 150 : 500, 1 << 30)}));
  const Player& player = server.connect(1);
  server.step(100);
  for (const EntityId id : ids) server.set(id, Bag{std::vector(180, -(1 << 30))});
  server.step(200);
  for (const EntityId id : ids) EXPECT_EQ(player.get<Bag>(id).value().items, std::vector(180, -(1 << 30)));
  const std::uint64_t updates = server.rehearsal.statistics().updates;
  server.step(50);
  EXPECT_EQ(server.rehearsal.statistics().updates, updates);
}

TEST(Slowdown, ItLowersTheFarRatesFirstAndNeverThatOfTheAvatar) {
  TestServer server{{.gateway = {.interest = Interest{}.bands({{20, 0}, {100, 10}, {300, 5}})}}};
  const auto healing = [&](double x, const auto&... more) {
    return server.spawn(Position{x, 500}, Health{}, Healing{}, more...);
  };
  const std::array ids{healing(500, avatar_of(1)), healing(510), healing(550), healing(700)};
  Player& player = server.join(1);
  const auto updates_at = [&](unsigned slowdown) {
    RehearsalAccess::set_slowdown(server.rehearsal, slowdown);
    server.step();
    player.changed.clear();
    server.step(64);
    std::vector<int> counts;
    for (const EntityId id : ids) counts.push_back(player.changed[id]);
    return counts;
  };
  EXPECT_THAT(updates_at(1), testing::ElementsAre(64, 64, 32, 8));
  EXPECT_THAT(updates_at(2), testing::ElementsAre(64, 64, 16, 4));
  EXPECT_THAT(updates_at(4), testing::ElementsAre(64, 16, 4, 1));
  EXPECT_THAT(updates_at(0), testing::ElementsAre(64, 64, 32, 16));
  EXPECT_TRUE(player.left.empty());
}

}  // namespace
}  // namespace shardless::test
