// Which moves clients draw as teleports, above all those of riders.

#include "replication/test_server.hpp"

namespace shardless::test {
namespace {

/// A ship at x = 505, just before a cell's border, with a turret on it and a gunner on that.
class Riders : public testing::TestWithParam<double>, public TestServer {
 protected:
  Riders() : TestServer(setup()) {
    ship = spawn(Position{505, 10}, Teleports{3}, Orientation{});
    step();
    turret = spawn(Attached{.parent = ship, .offset = {2, 0, 0}}, Teleports{});
    step();
    gunner = spawn(Attached{.parent = turret, .offset = {1, 0, 0}}, Boss{});
    step();
  }

  /// The client of an avatar with that interest.
  Player& watch(Constraint constraint) {
    spawn(avatar_of(1), watching(std::move(constraint), {.hz = GetParam()}));
    Player& player = join(1);
    step(20);
    return player;
  }

  /// By entity, the values of x at which it is drawn from now on, in frames at odd moments.
  std::map<EntityId, std::set<double>> drawn(const Player& player) {
    std::map<EntityId, std::set<double>> places;
    for (int tick = 0; tick < 30; ++tick) {
      step();
      for (const RemoteEntity& entity : player.client.entities()) {
        if (const auto position = entity.smooth<Position>()) places[entity.id()].insert(position->x);
      }
    }
    return places;
  }

  Player& join(std::uint64_t user) {
    return TestServer::join(user, {.options = {.extra_delay_seconds = 0.025}});
  }

  EntityId ship;
  EntityId turret;
  EntityId gunner;

 private:
  static ServerSetup setup() {
    WorldOptions world = square;
    world.attachment_reach = 8;
    return {.world = world, .run = {.threads = 1, .cells = 4, .workers = 2}};
  }
};

INSTANTIATE_TEST_SUITE_P(AtRates, Riders, testing::Values(0, 4));

TEST_P(Riders, SnapWithAParentThatHopsIntoAnotherCell) {
  const Player& player = watch(where::everything());
  set(ship, Position{515, 10});
  set(ship, Teleports{4});
  auto places = drawn(player);
  EXPECT_EQ(places[ship], (std::set{505.0, 515.0}));
  EXPECT_EQ(places[turret], (std::set{507.0, 517.0}));
  EXPECT_EQ(places[gunner], (std::set{508.0, 518.0}));
}

TEST_P(Riders, SnapThoughTheGatewayHasNoneOfThoseAboveThemAndTheCountRisesBySixteen) {
  const Player& player = watch(where::has<Boss>());
  set(ship, Position{495, 10});
  set(ship, Teleports{19});
  EXPECT_EQ(drawn(player), (std::map<EntityId, std::set<double>>{{gunner, {508.0, 498.0}}}));
}

TEST_P(Riders, SnapWithTheMiddleOfTheirChainAndLeaveItsTopGliding) {
  const Player& player = watch(where::everything());
  set(ship, Position{501, 10});
  set(turret, Teleports{1});
  auto places = drawn(player);
  EXPECT_GT(places[ship].size(), 2U);
  EXPECT_EQ(places[gunner], (std::set{508.0, 504.0}));
}

TEST_P(Riders, SnapWithAParentThatLeapsFartherThanTheyDo) {
  const Player& player = watch(where::everything());
  set(ship, Position{523, 10});
  set(ship, Orientation{{0, 0, 1}, 0});
  EXPECT_EQ(drawn(player)[gunner], (std::set{508.0, 520.0}));
}

TEST_P(Riders, GlideIntoAndOutOfTheirSeatsUnlessTheParentTeleportsAsTheyBoard) {
  const std::array walkers{spawn(Position{500, 10}), spawn(Position{499, 10}), spawn(Position{498, 10})};
  const Player& player = watch(where::everything());
  set(walkers[0], Attached{.parent = ship});
  submit(edit::remove<Attached>(gunner));
  set(gunner, Movement{{-0.5, 0, 0}});
  auto places = drawn(player);
  EXPECT_GT(places[walkers[0]].size(), 2U);
  EXPECT_TRUE(places[gunner].upper_bound(507.5) != places[gunner].find(508));

  set(walkers[1], Attached{.parent = ship});
  set(walkers[2], Attached{.parent = walkers[1]});
  set(ship, Position{510, 10});
  set(ship, Teleports{4});
  places = drawn(player);
  EXPECT_EQ(places[walkers[1]], (std::set{499.0, 510.0}));
  EXPECT_EQ(places[walkers[2]], (std::set{498.0, 510.0}));
}

}  // namespace
}  // namespace shardless::test
