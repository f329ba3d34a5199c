// What `RemoteEntity::smooth` shows.

#include "replication/test_server.hpp"

namespace shardless::test {
namespace {

TEST(Interpolation, ATeleportIsNeverGlidedEvenIfItsPacketIsLost) {
  for (const double hz : {0.0, 4.0}) {
    TestServer server{{.gateway = {.interest = watching(where::everything(), {.hz = hz})}}};
    const EntityId id = server.spawn(Position{10, 10});
    const Player& player = server.join(1);
    server.set(id, Position{900, 10});
    server.set(id, Movement{{1, 0, 0}});
    server.drop(1);
    double x = 0;
    for (int tick = 0; tick < 30; ++tick) {
      server.step();
      x = player.client.find(id).value().smooth<Position>()->x;
      ASSERT_TRUE(x == 10 || x >= 900) << x;
    }
    EXPECT_GT(x, 915);
  }
}

TEST(Interpolation, AShortMoveIsGlidedUnlessTheGameCallsItATeleport) {
  TestServer server{{.gateway = {.interest = watching(where::everything(), {.hz = 4})}}};
  const EntityId walker = server.spawn(Position{10, 10}, Teleports{});
  const EntityId blinker = server.spawn(Position{10, 10}, Teleports{});
  const Player& player = server.join(1);
  server.step(20);
  server.set(walker, Position{15, 10});
  server.set(blinker, Position{15, 10});
  server.set(blinker, Teleports{1});
  std::map<EntityId, std::set<double>> drawn;
  for (int tick = 0; tick < 20; ++tick) {
    server.step();
    for (const RemoteEntity& entity : player.client.entities())
      drawn[entity.id()].insert(entity.smooth<Position>()->x);
  }
  EXPECT_GE(drawn[walker].size(), 6U);
  EXPECT_EQ(drawn[blinker], (std::set{10.0, 15.0}));
}

TEST(Interpolation, ItIsAsFarBehindAsEachRateNeedsAndThenExact) {
  for (const int period : {1, 4, 40}) {
    // A quicker component must not make the position stutter.
    const Interest interest =
        watching(where::everything(), {.hz = 20.0 / period}).watch<Health>(where::everything());
    TestServer server{{.gateway = {.interest = interest}}};
    const EntityId id = server.spawn(Position{10, 10}, Movement{{0.25, 0, 0}}, Health{}, Healing{});
    const Player& player = server.join(1);
    server.step(100);
    for (int tick = 0; tick < 100; ++tick) {
      server.step();
      const RemoteEntity entity = player.client.find(id).value();
      ASSERT_NEAR(static_cast<double>(server.world().tick()) - entity.smooth_tick(), period + 1, 0.5);
      ASSERT_NEAR(entity.smooth<Position>()->x, 10 + (0.25 * (entity.smooth_tick() - 1)), 0.01);
    }
  }
}

TEST(Interpolation, ItNeverGoesBackwardsThroughBandsLossAndPauses) {
  TestServer server{{.network = {.delay_ms = 150, .jitter_ms = 120, .loss = 0.2}}};
  server.spawn(Position{300, 10}, avatar_of(1), Interest{}.bands({{50, 0}, {120, 4}, {900, 1}}));
  const EntityId id = server.spawn(Position{10, 10}, Movement{{0.5, 0, 0}});
  const Player& player = server.connect(1);
  ASSERT_TRUE(server.rehearsal.step_until([&] { return player.sees(id); }));
  double x = 0;
  double moment = 0;
  std::uint64_t updated = 0;
  for (int tick = 0; tick < 1500; ++tick) {
    const bool is_paused = tick % 300 > 260 || tick % 100 < 6;
    is_paused ? server.rehearsal.idle(1) : server.step();
    const RemoteEntity entity = player.client.find(id).value();
    ASSERT_GE(entity.smooth_tick(), std::min(moment, static_cast<double>(updated) - 1e-6)) << tick;
    updated = entity.tick();
    ASSERT_GE(entity.smooth<Position>()->x, x) << tick;
    moment = entity.smooth_tick();
    x = entity.smooth<Position>()->x;
  }
  EXPECT_NEAR(x, server.world().get<Position>(id)->x, 25);
}

TEST(Interpolation, ItDoesNotJumpAfterADropToAMuchLowerRate) {
  constexpr double speed = 0.25;
  for (const bool has_quicker_part : {false, true}) {
    // The drop comes at every point of the slower rate's period.
    for (int lead = 0; lead < 20; ++lead) {
      Interest interest = Interest{}.bands({{50, 0}, {900, 1}});
      if (has_quicker_part) interest.watch<Health>(where::everything());
      TestServer server;
      server.spawn(Position{100, 10}, avatar_of(1), interest);
      const EntityId id =
          server.spawn(Position{135 + (lead * speed), 10}, Movement{{speed, 0, 0}}, Health{}, Healing{});
      const Player& player = server.join(1);
      server.step(10);
      const auto drawn = [&] { return player.client.find(id).value().smooth<Position>()->x; };
      for (int tick = 0; tick < 160; ++tick) {
        const double former = drawn();
        server.step();
        ASSERT_THAT(drawn() - former, testing::AllOf(testing::Ge(0), testing::Le(2 * speed)))
            << lead << ' ' << tick;
      }
      EXPECT_NEAR(server.world().get<Position>(id)->x - drawn(), 21 * speed, speed);
    }
  }
}

TEST(Interpolation, AnExtraDelayThatIsNegativeOrOverAMinuteIsRefused) {
  for (const double seconds : {-1.0, 61.0, std::nan("")}) {
    EXPECT_THAT(usage_error([&] { TestServer{}.connect(1, {.options = {.extra_delay_seconds = seconds}}); }),
                HasSubstr("extra_delay_seconds"));
  }
}

TEST(Interpolation, ItTakesTheShortWayRoundAWrappingWorld) {
  TestServer server{{.world = torus, .gateway = {.interest = watching(where::everything(), {.hz = 2})}}};
  const EntityId id = server.spawn(Position{960, 10}, Movement{{1, 0, 0}});
  const Player& player = server.join(1);
  server.step(30);
  double x = player.client.find(id).value().smooth<Position>()->x;
  ASSERT_GT(x, 960);
  for (int tick = 0; tick < 60; ++tick) {
    server.step();
    const double former = std::exchange(x, player.client.find(id).value().smooth<Position>()->x);
    ASSERT_NEAR(std::remainder(x - former, 1024), 1, 0.1);
  }
  EXPECT_LT(x, 60);
}

}  // namespace
}  // namespace shardless::test
