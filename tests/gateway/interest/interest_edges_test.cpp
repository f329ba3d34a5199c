// Interest with awkward numbers, orientations and rates.

#include "replication/scene.hpp"

#include <numbers>

namespace shardless::test {
namespace {

constexpr float infinite = std::numeric_limits<float>::infinity();
constexpr auto half_turn = std::numbers::pi_v<float>;

TEST(AwkwardShapes, AHugeOrInfiniteSizeHoldsAllThatItShould) {
  Scene scene{{{5, 0, 0}, {5, 0, 1e9}, {-1e9, 1e9, -1e9}, {20, 0, 0}}, {.world = {.dimensions = 3}}, {}};
  for (const double size : {1e12, 1e300, HUGE_VAL}) {
    EXPECT_EQ(scene.seen(where::sphere(size)), "abcd");
    EXPECT_EQ(scene.seen(where::cone(size, 0.1F)), "ad");
    EXPECT_EQ(scene.seen(where::cylinder_at({}, size)), "abcd");
    EXPECT_EQ(scene.seen(where::box_at({{-size, -size, -size}, {10, size, size}})), "abc");
  }
  EXPECT_EQ(scene.seen(where::box({10, 10, infinite})), "ab");
  EXPECT_EQ(scene.seen(where::cone(30, infinite, {-1e30F, 0, 0})), "ad");
  EXPECT_EQ(scene.seen(where::sphere({10, HUGE_VAL})), "ad");
  EXPECT_EQ(scene.log, "");
}

TEST(AwkwardShapes, ALongBoxEndsExactlyWhereItWasToldTo) {
  Scene scene{{{100, 0}, {100.01, 0}, {-9e8, 0}}, {.world = {}}, {}};
  EXPECT_EQ(scene.seen(where::box_at({{-1e9, -1}, {100, 1}})), "ac");
}

TEST(AwkwardShapes, OneThatMeansNothingIsLoggedAndCountedOnce) {
  const double nan = std::nan("");
  for (const Constraint& shape :
       {where::sphere(5, {nan, 0, 0}), where::sphere_at({HUGE_VAL, 0}, 5), where::sphere({5, nan}),
        where::box({1, 1, 1}, -1), where::box_at({{5, 5}, {4, 9}}), where::box_at({{nan, 5}, {4, 9}}),
        where::cone(5, -1), where::cone(5, std::nanf("")), where::cone(5, 1, {infinite, 0, 0})}) {
    Scene scene{{{511, 510}}};
    for (const double hz : {1, 2, 3})
      EXPECT_EQ(scene.seen(watching(where::everything(), {.hz = hz}).watch(shape)), "");
    EXPECT_THAT(scene.log, HasSubstr("counts as empty: a "));
    EXPECT_EQ(scene.rehearsal.statistics().not_sent["bad_interest"], 1U);
  }
}

TEST(AwkwardShapes, TheyReachThroughTheFloorOfAWorldThatWrapsInThreeDimensions) {
  const WorldOptions cube{.dimensions = 3, .edges = Edges::wrap, .bounds = {{-50, -50, -50}, {50, 50, 50}}};
  Scene scene{
      {{-49, -49, 49}, {49, 49, 49}, {49, -49, 0}, {-49, -49, -40}}, {.world = cube}, {-49, -49, -49}};
  EXPECT_EQ(scene.seen(where::sphere(3)), "a");
  EXPECT_EQ(scene.seen(where::box({2, 2, 2})), "ab");
  EXPECT_EQ(scene.seen(where::cylinder(2)), "acd");
  EXPECT_EQ(scene.seen(where::cone(20, 0.1F, {0, 0, -1})), "a");
  EXPECT_EQ(scene.seen(where::sphere_at({349, -251, 149}, 1)), "b");
  EXPECT_EQ(scene.seen(where::box_at({{45, 45, 45}, {55, 55, 55}})), "ab");
  EXPECT_EQ(scene.seen(Interest{}.nearest(2, where::everything())), "ab");
}

TEST(AwkwardCones, WhatLiesOnTheEdgeOrOnTheAxisOfAThinOneIsInside) {
  Scene scene{{{510, 520}, {500, 520}, {510.5, 1000}, {520, 510}, {510, 500}}};
  scene.set(scene.avatar, Orientation::heading(std::numbers::pi / 2));
  EXPECT_EQ(scene.seen(where::cone(500, 0)), "a");
  EXPECT_EQ(scene.seen(where::cone(500, 0.001F)), "a");
  EXPECT_EQ(scene.seen(where::cone(500, 0.00103F)), "ac");
  EXPECT_EQ(scene.seen(where::cone(500, half_turn / 4)), "abc");
  EXPECT_EQ(scene.seen(where::cone(500, half_turn / 2)), "abcd");
  EXPECT_EQ(scene.seen(where::cone(500, half_turn)), "abcde");
}

TEST(AwkwardCones, InTwoDimensionsOnlyTheHeadingOfAnOrientationCounts) {
  Scene scene{{{510, 520}, {520, 510}}};
  const Orientation north = Orientation::heading(std::numbers::pi / 2);
  const auto seen = [&](const Orientation& orientation) {
    scene.set(scene.avatar, orientation);
    return scene.seen(where::cone(30, 0.3F));
  };
  EXPECT_EQ(seen(north * Orientation::around({0, 1, 0}, 1.2)), "a");
  EXPECT_EQ(seen({north.xyz * 3.0F, north.w * 3}), "a");
  EXPECT_EQ(seen({north.xyz * -0.1F, north.w * -0.1F}), "a");
  EXPECT_EQ(seen({{}, 0}), "b");
  EXPECT_EQ(seen({{}, std::nanf("")}), "b");
}

TEST(AwkwardCones, InThreeDimensionsTheyFollowPitchAndNotRoll) {
  Scene scene{{{10, 0, 0}, {0, 0, 10}, {0, 0, -10}, {0, 7, 7}}, {.world = {.dimensions = 3}}, {}};
  const auto seen = [&](const Orientation& orientation) {
    scene.set(scene.avatar, orientation);
    return scene.seen(where::cone(30, 0.3F));
  };
  const double quarter = std::numbers::pi / 2;
  EXPECT_EQ(seen(Orientation::around({1, 0, 0}, 2)), "a");
  EXPECT_EQ(seen(Orientation::around({0, 1, 0}, -quarter)), "b");
  EXPECT_EQ(seen(Orientation::around({0, 1, 0}, quarter)), "c");
  EXPECT_EQ(seen(Orientation::heading(quarter) * Orientation::around({0, 1, 0}, -quarter / 2)), "d");
}

struct Charge {
  float value = 0;
  static void describe(auto& field) { field("value", &Charge::value); }
};

TEST(ComparedFields, ZeroEqualsNegativeZero) {
  Scene scene{{{1, 1}, {2, 2}, {3, 3}}, {.protocol = Protocol{}.replicate<Charge>()}};
  scene.set(scene['a'], Charge{0.0F});
  scene.set(scene['b'], Charge{-0.0F});
  scene.set(scene['c'], Charge{1});
  scene.set(scene.avatar, Charge{-0.0F});
  EXPECT_EQ(scene.seen(where::equals(&Charge::value, 0.0F)), "ab");
  EXPECT_EQ(scene.seen(where::equals(&Charge::value, -0.0F)), "ab");
  EXPECT_EQ(scene.seen(where::same(&Charge::value)), "ab");
}

TEST(Owners, ACarIsBothItsOwnersAndItsDriversWhileEachHasIt) {
  Scene scene{{{10, 10}}, {.gateways = 2}};
  const EntityId car = scene['a'];
  scene.set(car, Owner{UserId{1}});
  scene.set(car, Purse{7});
  const Player& driver = scene.join(2, {.gateway = 1});
  const Player& stranger = scene.join(3, {.gateway = 1});
  scene.set(car, avatar_of(2));
  EXPECT_EQ(scene.seen(where::owned()), "a");
  EXPECT_EQ(scene.player.get<Purse>(car).value().gold, 7);
  EXPECT_EQ(driver.get<Purse>(car).value().gold, 7);
  EXPECT_EQ(stranger.get<Purse>(car).value().gold, 0);
  EXPECT_EQ(scene.player.client.avatar(), scene.avatar);
  EXPECT_EQ(driver.client.avatar(), car);

  scene.set(car, Owner{UserId{3}});
  scene.step(3);
  EXPECT_EQ(scene.seen(), "");
  EXPECT_EQ(stranger.get<Purse>(car).value().gold, 7);
}

TEST(Nearest, ACountOfZeroIsNone) {
  Scene scene{{{511, 510}, {900, 900}}};
  EXPECT_EQ(scene.seen(Interest{}.nearest(0, where::everything())), "");
  EXPECT_EQ(scene.seen(Interest{}.nearest(UINT32_MAX, where::everything())), "ab");
}

TEST(Nearest, SpawnsDespawnsAndTeleportsChangeThemAtOnceHoweverSlowTheirRate) {
  Scene scene{{{514, 510}, {510, 505}, {520, 510}, {540, 510}}};
  scene.join(2);
  scene.set(scene.avatar, Team{});
  for (const char name : {'a', 'b', 'c', 'd'}) scene.set(scene[name], Team{});
  EXPECT_EQ(scene.seen(Interest{}.nearest(2, where::sphere(100) && where::same(&Team::id), 0.01)), "ab");
  scene.despawn(scene['a']);
  scene.step();
  EXPECT_EQ(scene.seen(), "bc");
  scene.step(10);
  scene.set(scene['b'], Position{900, 900});
  scene.step();
  EXPECT_EQ(scene.seen(), "cd");
  const EntityId closest = scene.spawn(Position{511, 510}, Team{});
  scene.step();
  EXPECT_EQ(scene.seen(), "c");
  EXPECT_TRUE(scene.player.sees(closest));
}

TEST(Nearest, ASlowWatchAlwaysHoldsItsCountWhileTheyChangePlaces) {
  Scene scene{{}};
  for (int index = 0; index < 30; ++index)
    scene.spawn(Position{300.0 + (7 * index), 512}, Movement{{2, 0, 0}});
  scene.seen(Interest{}.nearest(3, where::everything(), 2));
  for (int tick = 0; tick < 80; ++tick) {
    scene.step();
    ASSERT_EQ(scene.player.client.entities().size(), 4U) << tick;
  }
  EXPECT_GT(scene.player.left.size(), 10U);
}

TEST(SlowWatches, AnEntityThatAllSpacesSawLeavesTheOthersAtOnce) {
  Scene scene{{}};
  const std::array spaces{scene.spawn(Space{}), scene.spawn(Space{})};
  const std::array ids{scene.spawn(Health{}), scene.spawn(Health{})};
  scene.step();
  scene.set(scene.avatar, InSpace{spaces[0]});
  // These keep both in the gateway.
  scene.spawn(avatar_of(2), InSpace{spaces[1]});
  scene.join(2);
  scene.join(3);
  scene.seen(watching(where::everything(), {.hz = 0.01}));
  ASSERT_TRUE(scene.player.sees(ids[0]) && scene.player.sees(ids[1]));
  scene.set(ids[0], InSpace{spaces[1]});
  scene.set(ids[1], Position{5, 5});
  scene.step();
  EXPECT_FALSE(scene.player.sees(ids[0]) || scene.player.sees(ids[1]));
}

TEST(SlowWatches, ATeleportOutOfOrWithinTheShapeIsNoticedAtOnce) {
  Scene scene{{{515, 510}, {505, 510}}};
  // This one keeps both in the gateway.
  scene.join(2);
  EXPECT_EQ(scene.seen(watching(where::sphere(50), {.hz = 0.01})), "ab");
  scene.step(5);
  scene.set(scene['a'], Position{900, 900});
  scene.set(scene['b'], Position{540, 510});
  scene.step();
  EXPECT_EQ(scene.seen(), "b");
  EXPECT_EQ(scene.player.get<Position>(scene['b']).value().x, 540);
}

}  // namespace
}  // namespace shardless::test
