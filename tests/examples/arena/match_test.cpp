#include "bot.hpp"
#include "examples/arena/stage.hpp"
#include "support/temporary_folder.hpp"

#include <shardless/storage/replay.hpp>

namespace arena {
namespace {

TEST_F(Arena, WallsStopAPlayerADoorOpensAndADashIsQuickerAllWithoutACorrection) {
  TestPlayer& player = join({7, 1});
  const std::uint64_t corrections = player.prediction.statistics().corrections;
  player.held.move_along({0, 1});
  play(60);
  EXPECT_EQ(place_of(player.body()), DVec2(7, 4 - body_half));

  const EntityId door = find<Obstacle>({14, 5});
  EXPECT_TRUE(get<Obstacle>(door).is_solid);
  player.held.move_along({1, 1});
  until([&] { return place_of(player.body()).y > 7; });
  EXPECT_FALSE(get<Obstacle>(door).is_solid);

  player.held.move_along({0, 1});
  play(10);
  const double before = place_of(player.body()).y;
  press(player, Press::dash);
  EXPECT_NEAR(place_of(player.body()).y - before, 4, 0.1);
  until([&] { return get<Obstacle>(door).is_solid; });
  EXPECT_EQ(player.prediction.statistics().corrections, corrections);
}

TEST_F(Arena, APlayerPushesACrateAcrossACellBorderWithFewCorrections) {
  TestPlayer& player = join({42, 43});
  const EntityId crate = find<Obstacle>({45, 43});
  const std::uint64_t corrections = player.prediction.statistics().corrections;
  player.held.move_along({1, 0});
  until([&] { return place_of(crate).x > 52; });
  EXPECT_NEAR(place_of(crate).x - place_of(player.body()).x, 0.75 + body_half, 0.1);
  EXPECT_LE(player.prediction.statistics().corrections - corrections, 3U);
}

TEST_F(Arena, ThePlatformCarriesAPlayerOverLavaThatBurnsAnotherAndAHealingPlaceMendsThat) {
  TestPlayer& rider = join({15, 29});
  put(rider.body(), Map::platform_near({}, world().tick()) + 1.0);
  submit(edit::set(rider.body(), HitPoints{}));
  play(30);
  const std::uint64_t corrections = rider.prediction.statistics().corrections;
  const DVec2 start = place_of(rider.body());
  TestPlayer& wader = join({48 + 35, 29});
  play(60);
  EXPECT_GT(place_of(rider.body()).x, start.x + 3);
  EXPECT_EQ(get<HitPoints>(rider.body()).value, 100);
  EXPECT_EQ(rider.prediction.statistics().corrections, corrections);
  EXPECT_LT(get<HitPoints>(wader.body()).value, 60);
  put(wader.body(), {16, 12});
  until([&] { return get<HitPoints>(wader.body()).value == 100; });
}

TEST_F(Arena, ARifleKillsAnEnemyButNoMateAndEveryoneSeesTheScore) {
  TestPlayer& blue = join({20, 46});
  TestPlayer& red = join({30, 46});
  TestPlayer& mate = join({25, 46});
  TestPlayer& far = join({90, 94});
  blue.held.aim_at({1, 0});
  blue.held.trigger = true;
  until([&] { return get<Status>(red.body()).is_dead; });
  blue.held.trigger = false;
  EXPECT_EQ(get<Status>(red.body()).killer, blue.body());
  EXPECT_EQ(get<HitPoints>(mate.body()).value, 100);
  play(20);
  const auto entities = far.client.entities();
  EXPECT_THAT(std::ranges::find_if(entities, [](const RemoteEntity& entity) { return entity.has<Scores>(); })
                  ->get<Scores>()
                  ->kills,
              testing::ElementsAre(1, 0));
  EXPECT_FALSE(far.client.find(blue.body()));
  until([&] { return get<HitPoints>(red.body()).value == 100 && get<HitShape>(red.body()).groups != 0; });
}

TEST_F(Arena, AWallShieldsARocketHurtsAFreezeHoldsAndAPulseHeals) {
  TestPlayer& blue = join({27, 36});
  TestPlayer& red = join({27, 41});
  blue.held.trigger = true;
  press(blue, Press::heal, {27, 41});
  play(60);
  EXPECT_EQ(get<HitPoints>(red.body()).value, 100);
  blue.held.trigger = false;

  put(blue.body(), {32, 41.2});
  play(20);
  press(blue, Press::rocket, {27, 41});
  until([&] { return get<HitPoints>(red.body()).value == 55; });
  press(red, Press::heal);
  EXPECT_EQ(get<HitPoints>(red.body()).value, 90);

  const std::uint64_t corrections = red.prediction.statistics().corrections;
  red.held.move_along({0, 1});
  press(blue, Press::freeze);
  const DVec2 held_at = place_of(red.body());
  play(60);
  EXPECT_EQ(place_of(red.body()), held_at);
  play(60);
  EXPECT_GT(place_of(red.body()).y, held_at.y);
  EXPECT_EQ(red.prediction.statistics().corrections, corrections + 1);
}

TEST_F(Arena, EnemiesAreSeenNearbyAndInTheViewConeAndMatesAtHalfRateAlsoAfterAChangeOfTeam) {
  TestPlayer& viewer = join({20, 47});
  TestPlayer& other = join({50, 47});
  const auto updates_in_a_second = [&] {
    other.held.move_along({place_of(other.body()).x < 50 ? 1 : -1, 0});
    play(15);
    std::set<std::uint64_t> ticks;
    for (int tick = 0; tick < 30; ++tick) {
      play(1);
      if (const auto seen = viewer.client.find(other.body())) ticks.insert(seen->tick());
    }
    other.held.move_along({});
    return static_cast<double>(2 * ticks.size());
  };
  viewer.held.aim_at({-1, 0});
  play(20);
  EXPECT_EQ(updates_in_a_second(), 0);
  viewer.held.aim_at({1, 0});
  EXPECT_NEAR(updates_in_a_second(), 60, 2);
  viewer.held.aim_at({-1, 0});
  press(viewer, Press::defect);
  EXPECT_NEAR(updates_in_a_second(), 30, 2);
  press(other, Press::defect);
  EXPECT_EQ(updates_in_a_second(), 0);
  put(viewer.body(), {40, 47});
  EXPECT_NEAR(updates_in_a_second(), 60, 2);
}

TEST_F(Arena, AnIdlePlayerIsKickedWithTheirSquadButNeitherABusyOneNorTheAi) {
  open({.free_ai = 1, .idle_seconds = 3});
  TestPlayer& idle = join({20, 47});
  const EntityId body = idle.body();
  const EntityId follower = summon(idle);
  TestPlayer& busy = join({90, 94});
  busy.held.move_along({1, 0});
  play(400);
  EXPECT_EQ(idle.client.state(), Client::State::ended);
  EXPECT_THAT(idle.client.problem(), testing::HasSubstr("idle"));
  EXPECT_FALSE(world().alive(body) || world().alive(follower));
  EXPECT_EQ(busy.client.state(), Client::State::connected);
  int bodies = 0;
  world().each<With<Mind>>([&](EntityId) { ++bodies; });
  EXPECT_EQ(bodies, 2);
}

TEST_F(Arena, ARecordedMatchReplaysToTheSameHashOnOtherLayouts) {
  const support::TemporaryFolder folder;
  const KeepOptions keep{.file = folder.path("match.db"), .build = "arena"};
  const Game game = server(map, {.free_ai = 40});
  stage = std::make_unique<Rehearsal>(
      game, RehearsalOptions{.run = {.threads = 1, .cells = 1}, .keep = keep, .network = {60, 20, 0.05}});
  std::list<Robot> robots;
  for (std::uint64_t user = 10; user < 14; ++user) robots.emplace_back(stage->connect({user}), Random{user});
  TestPlayer& player = players.emplace_back(stage->connect({1}), map);
  Random random{5};
  for (int tick = 0; tick < 600; ++tick) {
    for (Robot& robot : robots) robot.update();
    if (tick % 10 == 0)
      player.held.presses = static_cast<std::uint16_t>((1U << random.below(15U)) | bit_of(Press::summon));
    if (tick % 30 == 0) player.held.move_along(random.direction2());
    player.held.aim_at(5.0F * random.direction2());
    play(1);
  }
  std::uint32_t kills = 0;
  world().each<const Scores>(
      [&](EntityId, const Scores& scores) { kills = scores.kills[0] + scores.kills[1]; });
  EXPECT_GT(kills, 3U);
  stage->live().flush();

  for (const RunOptions& run :
       {RunOptions{.threads = 2, .cells = 64, .workers = 3}, RunOptions{.workers = 2, .shuffle = 9}}) {
    Replay replay{game, keep.file, {.run = run, .from = 0, .build = keep.build}};
    replay.step(world().tick());
    EXPECT_EQ(replay.world().state_hash(), world().state_hash());
  }
}

}  // namespace
}  // namespace arena
