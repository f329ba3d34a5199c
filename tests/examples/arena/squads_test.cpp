#include "examples/arena/stage.hpp"

namespace arena {
namespace {

using Squads = Arena;

TEST_F(Squads, TheAiHasAWorkerOfItsOwnAndAFollowerFindsItsWayRoundWallsAndLava) {
  TestPlayer& player = join({14, 22});
  const EntityId follower = summon(player);
  for (const CellInfo& cell : world().cells("ai")) {
    for (const CellInfo& base : world().cells()) EXPECT_NE(cell.worker, base.worker);
  }
  for (const DVec2 place : {DVec2{10, 15}, DVec2{24, 35}, DVec2{90, 90}}) {
    put(player.body(), place);
    until([&] { return distance(place_of(follower), place) < 3.5; });
  }
  EXPECT_EQ(get<HitPoints>(follower).value, 100);
}

TEST_F(Squads, OneHasAtMostEightFollowersWhoChangeTeamWithIt) {
  TestPlayer& player = join({14, 22});
  for (int summons = 0; summons < 30; ++summons) {
    player.held.presses = bit_of(Press::summon);
    play(2);
  }
  press(player, Press::defect);
  play(30);
  std::vector<int> teams;
  world().each<const Team>([&](EntityId, Team team) { teams.push_back(team.id); });
  EXPECT_EQ(teams, std::vector<int>(1 + max_followers, 1));
  EXPECT_EQ(player.prediction.get<Badge>(player.body())->followers, max_followers);
}

TEST_F(Squads, TheyMoveStopBuildAndRetreat) {
  TestPlayer& player = join({14, 22});
  const EntityId follower = summon(player);
  press(player, Order::move, {34, 22});
  until([&] { return place_of(follower).x > 24; });
  press(player, Order::stop);
  play(10);
  const DVec2 stopped = place_of(follower);
  play(60);
  EXPECT_EQ(place_of(follower), stopped);
  EXPECT_LT(stopped.x, 30);

  const auto barricades = [&] {
    int count = 0;
    world().each<const Obstacle>([&](EntityId, const Obstacle& obstacle) {
      count += obstacle.kind == Obstacle::Kind::barricade ? 1 : 0;
    });
    return count;
  };
  press(player, Order::build, {34, 22});
  until([&] { return barricades() != 0; });
  EXPECT_LT(distance(place_of(find<Obstacle>({34, 22})), DVec2{34, 22}), 3);
  play(120);
  EXPECT_EQ(barricades(), 1);

  submit(edit::set(follower, HitPoints{10}));
  press(player, Order::retreat);
  until([&] { return get<HitPoints>(follower).value == 100; });
}

TEST_F(Squads, OnTheMoveTheyHoldFireInDefenceTheyHoldGroundAndInAttackTheyCloseIn) {
  TestPlayer& player = join({14, 47});
  const EntityId follower = summon(player);
  press(player, Order::move, {24, 47});
  TestPlayer& enemy = join({35, 47});
  submit(edit::set(enemy.body(), HitPoints{10'000, 10'000}));
  play(120);
  EXPECT_EQ(get<HitPoints>(enemy.body()).value, 10'000);

  press(player, Order::defend, {24, 47});
  until([&] { return get<HitPoints>(enemy.body()).value < 9900; });
  EXPECT_LT(distance(place_of(follower), DVec2{24, 47}), 3.5);
  press(player, Order::attack, {24, 47});
  until([&] { return distance(place_of(follower), place_of(enemy.body())) < 5.5; });
}

TEST_F(Squads, ARecruitJoinsAndIsFreeAgainOnceItsCommanderHasLeft) {
  open({.free_ai = 1});
  const EntityId free = find<Mind>({});
  TestPlayer& player = join({24, 47});
  const EntityId follower = summon(player);
  submit(edit::set(free, Position{32, 47}, Badge{.order = Order::stop}));
  press(player, Order::recruit, {26, 47});
  until([&] { return get<Badge>(free).commander == player.client.user(); });
  press(player, Order::move, {44, 47});
  until([&] { return place_of(free).x > 40; });
  EXPECT_EQ(get<Badge>(player.body()).followers, 2);

  player.client.disconnect();
  until([&] { return !world().alive(follower); });
  EXPECT_EQ(get<Badge>(free).commander, UserId{});
  EXPECT_EQ(get<Badge>(free).order, Order::roam);
}

TEST_F(Squads, APlayerSwapsBodiesWithAFollowerOnAnotherWorkerAndTheOldBodyObeys) {
  TestPlayer& player = join({14, 22});
  const EntityId first = player.body();
  const EntityId second = summon(player);
  press(player, Order::stop);
  put(second, {14, 70});
  play(30);
  const auto worker_of = [&](EntityId body) {
    const std::vector<CellInfo> cells = world().cells();
    const DVec2 at = place_of(body);
    const auto holds = [&](const CellInfo& cell) {
      return clamp(at, cell.bounds.min.xy(), cell.bounds.max.xy()) == at;
    };
    return std::ranges::find_if(cells, holds)->worker;
  };
  ASSERT_NE(worker_of(first), worker_of(second));
  press(player, Press::swap);
  EXPECT_EQ(player.body(), second);
  EXPECT_FALSE(world().get<Avatar>(first));
  EXPECT_TRUE(player.prediction.predicts(second));

  const std::uint64_t corrections = player.prediction.statistics().corrections;
  player.held.move_along({1, 0});
  play(30);
  player.held.move_along({});
  EXPECT_GT(place_of(second).x, 16);
  EXPECT_EQ(player.prediction.statistics().corrections, corrections);
  press(player, Order::follow);
  until([&] { return distance(place_of(first), place_of(second)) < 3.5; });
  EXPECT_EQ(player.body(), second);
}

TEST_F(Squads, OnDeathAPlayerTakesOverALivingFollowerAtOnce) {
  TestPlayer& player = join({14, 22});
  const EntityId first = player.body();
  const EntityId fallen = summon(player);
  const EntityId heir = summon(player);
  press(player, Order::stop);
  put(heir, {40, 22});
  play(30);
  kill(fallen);
  kill(first);
  EXPECT_LE(until([&] { return world().get<Avatar>(heir).has_value(); }), 6);
  play(200);
  EXPECT_EQ(player.body(), heir);
  EXPECT_FALSE(world().alive(first) || world().alive(fallen));
}

}  // namespace
}  // namespace arena
