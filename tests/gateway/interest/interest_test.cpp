// Which entities a client is sent, and how often.

#include "replication/scene.hpp"

namespace shardless::test {
namespace {

TEST(Constraints, ShapesHoldWhatIsInsideOrOnTheirEdge) {
  Scene scene{{{520, 510}, {518, 518}, {510, 499}, {510, 510, 500}, {100, 100}, {540, 510}}};
  EXPECT_EQ(scene.seen(where::sphere(10)), "ad");
  EXPECT_EQ(scene.seen(where::cylinder(11)), "acd");
  EXPECT_EQ(scene.seen(where::sphere(5, {30, 0, 0})), "f");
  EXPECT_EQ(scene.seen(where::sphere_at({103, 104}, 5)), "e");
  EXPECT_EQ(scene.seen(where::box({10, 8, 0})), "abd");
  EXPECT_EQ(scene.seen(where::box({1, 1, 1}, 0, {0, -10, 0})), "c");
  EXPECT_EQ(scene.seen(where::box_at({{0, 0}, {510, 500}})), "ce");
  EXPECT_EQ(scene.seen(where::sphere(4e9)), "abcdef");
  EXPECT_EQ(scene.seen(where::sphere(0)), "d");
}

TEST(Constraints, HeightCountsInThreeDimensionsExceptForACylinder) {
  Scene scene{{{5, 0, 0}, {5, 0, 9}, {0, 0, -500}, {-11, 0, 0}}, {.world = {.dimensions = 3}}, {}};
  EXPECT_EQ(scene.seen(where::sphere(10)), "a");
  EXPECT_EQ(scene.seen(where::cylinder(10)), "abc");
  EXPECT_EQ(scene.seen(where::cylinder_at({-11, 0, 70}, 1)), "d");
  EXPECT_EQ(scene.seen(where::box({20, 20, 8})), "ad");
  EXPECT_EQ(scene.seen(where::cone(600, 0.1F, {0, 0, -3})), "c");
}

TEST(Constraints, AConeTurnsWithTheAvatar) {
  Scene scene{{{520, 511}, {511, 520}, {500, 510}, {560, 510}, {520, 518}}};
  EXPECT_EQ(scene.seen(where::cone(30, 0.5F)), "a");
  scene.set(scene.avatar, Orientation::heading(1.57));
  EXPECT_EQ(scene.seen(where::cone(30, 0.5F)), "b");
  scene.set(scene.avatar, Orientation::heading(3.14));
  scene.step();
  EXPECT_EQ(scene.seen(), "c");
  EXPECT_EQ(scene.seen(where::cone(60, 0.7F, {1, 0, 0})), "ade");
  EXPECT_EQ(scene.seen(where::cone(30, 6, {1, 0, 0})), "abce");
}

TEST(Constraints, ShapesReachRoundTheEdgesOfAWrappingWorld) {
  Scene scene{{{1020, 2}, {2, 1020}, {1021, 1021}, {1000, 2}, {8, 2}}, {.world = torus}, {2, 2}};
  EXPECT_EQ(scene.seen(where::sphere(10)), "abce");
  EXPECT_EQ(scene.seen(where::box({30, 1, 0})), "ade");
  EXPECT_EQ(scene.seen(where::sphere(2, {-26, 0, 0})), "d");
  EXPECT_EQ(scene.seen(where::cone(30, 0.1F, {-1, 0, 0})), "ad");
  EXPECT_EQ(scene.seen(where::sphere(5000)), "abcde");
}

TEST(Constraints, ARiderBeyondTheEdgeOfAWrappingWorldIsSeenFromBothSides) {
  WorldOptions world = torus;
  world.attachment_reach = 40;
  for (const double x : {985.0, 2.0}) {
    Scene scene{{{1, 100}, {1, 100}}, {.world = world}, {x, 100}};
    scene.set(scene['b'], Attached{.parent = scene['a'], .offset = {-35, 0, 0}});
    EXPECT_EQ(scene.seen(where::sphere(x > 100 ? 10 : 40)), x > 100 ? "b" : "ab");
  }
}

TEST(Constraints, EntitiesArePickedByIdComponentFieldOwnerAndReferenceAtAnyDistance) {
  Scene scene{{{10, 10}, {1000, 10}, {10, 1000}, {1000, 1000}}};
  scene.set(scene['a'], Team{1, "red"});
  scene.set(scene['b'], Team{2, "blue"});
  scene.set(scene['b'], Boss{});
  scene.set(scene['c'], Healing{});
  scene.set(scene['d'], Owner{UserId{1}});
  scene.set(scene['c'], Owner{UserId{2}});
  EXPECT_EQ(scene.seen(where::self()), "");
  EXPECT_TRUE(scene.player.sees(scene.avatar));
  EXPECT_EQ(scene.seen(where::entity(scene['c'])), "c");
  EXPECT_EQ(scene.seen(where::has<Boss>()), "b");
  EXPECT_EQ(scene.seen(where::has<Healing>()), "c");
  EXPECT_EQ(scene.seen(where::owned()), "d");
  EXPECT_EQ(scene.seen(where::equals(&Team::id, 1)), "a");
  EXPECT_EQ(scene.seen(where::equals(&Team::name, "blue")), "b");
  EXPECT_EQ(scene.seen(where::same(&Team::id)), "");
  scene.set(scene.avatar, Team{2, "red"});
  EXPECT_EQ(scene.seen(where::same(&Team::id)), "b");
  EXPECT_EQ(scene.seen(where::same(&Team::name)), "a");
  scene.set(scene.avatar, Friends{scene['a'], {scene['c'], scene['d']}});
  EXPECT_EQ(scene.seen(where::referenced_by(&Friends::best)), "a");
  EXPECT_EQ(scene.seen(where::referenced_by(&Friends::others)), "cd");
  scene.set(scene.avatar, Friends{{}, {scene['b']}});
  scene.step(2);
  EXPECT_EQ(scene.seen(), "b");
}

TEST(Constraints, TheyCombineWithAndOrAndNot) {
  Scene scene{{{512, 510}, {515, 510}, {530, 510}, {900, 900}}};
  scene.set(scene['b'], Boss{});
  scene.set(scene['d'], Boss{});
  EXPECT_EQ(scene.seen(where::sphere(10) && where::has<Boss>()), "b");
  EXPECT_EQ(scene.seen(where::sphere(10) || where::has<Boss>()), "abd");
  EXPECT_EQ(scene.seen(!where::has<Boss>()), "ac");
  EXPECT_EQ(scene.seen(where::sphere(30) && !where::sphere(3) && !where::entity(scene['c'])), "b");
  EXPECT_EQ(scene.seen(!(where::sphere(3) || where::has<Boss>()) || where::entity(scene['d'])), "cd");
}

TEST(Constraints, AMarginKeepsOnlyWhatIsInViewAlready) {
  Scene scene{{{519, 519}, {524, 524}}};
  EXPECT_EQ(scene.seen(where::box({10, 10, 0}, 5)), "a");
  scene.set(scene['a'], Position{525, 525});
  scene.step(3);
  EXPECT_EQ(scene.seen(), "a");
  scene.set(scene['a'], Position{526, 525});
  scene.step();
  EXPECT_EQ(scene.seen(), "");
}

TEST(Shorthands, EachKindHasItsOwnCullDistance) {
  Scene scene{{{530, 510}, {550, 510}, {700, 510}, {900, 510}, {511, 510}}};
  for (const char name : {'a', 'b'}) scene.set(scene[name], Health{});
  for (const char name : {'c', 'd'}) scene.set(scene[name], Boss{});
  EXPECT_EQ(scene.seen(Interest{}.cull<Health>(30).cull<Boss>(200)), "ac");
}

TEST(Shorthands, WhatIsAlwaysRelevantComesWithoutAWatchOrAPosition) {
  Scene scene{{{10, 10}, {20, 20}}};
  scene.set(scene['a'], AlwaysRelevant{});
  const EntityId score = scene.spawn(Health{3}, AlwaysRelevant{});
  EXPECT_EQ(scene.seen(Interest{}), "a");
  EXPECT_EQ(scene.player.get<Health>(score).value().value, 3);
  EXPECT_FALSE(scene.player.get<Position>(score));
  scene.submit(edit::remove<AlwaysRelevant>(scene['a']));
  scene.despawn(score);
  scene.step();
  EXPECT_EQ(scene.player.left[scene['a']], 1);
  EXPECT_EQ(scene.player.destroyed[score], 1);
}

TEST(Shorthands, TheNearestFollowMovesAndDeaths) {
  Scene scene{{{514, 510}, {510, 507}, {520, 510}, {540, 510}, {900, 900}}};
  EXPECT_EQ(scene.seen(Interest{}.nearest(2, where::sphere(100))), "ab");
  scene.set(scene['c'], Position{511, 510});
  scene.step();
  EXPECT_EQ(scene.seen(), "bc");
  scene.despawn(scene['b']);
  scene.step();
  EXPECT_EQ(scene.seen(), "ac");
  EXPECT_EQ(scene.seen(Interest{}.nearest(9, where::sphere(100))), "acd");
  EXPECT_EQ(scene.seen(Interest{}.nearest(4, where::everything())), "acde");
}

TEST(Shorthands, TheNearestComeAtOnceAfterATeleportHoweverSlowTheirRate) {
  Scene scene{{{514, 510}, {100, 100}, {103, 100}, {110, 100}}};
  EXPECT_EQ(scene.seen(Interest{}.nearest(2, where::sphere(50), 0.01)), "a");
  scene.set(scene.avatar, Position{101, 100});
  scene.step(3);
  EXPECT_EQ(scene.seen(), "bc");
}

TEST(Rates, BandsSendWhatIsFartherLessOftenDownToBelowOneHertz) {
  Scene scene{{{515, 510}, {550, 510}, {600, 510}, {800, 510}, {1000, 510}}};
  for (char name = 'a'; name <= 'e'; ++name) {
    scene.set(scene[name], Health{});
    scene.set(scene[name], Healing{});
  }
  EXPECT_EQ(scene.seen(Interest{}.bands({{300, 0.1}, {10, 0}, {50, 5}, {100, 0.5}})), "abcd");
  scene.player.changed.clear();
  scene.step(600);
  EXPECT_EQ(scene.player.changed[scene['a']], 600);
  EXPECT_EQ(scene.player.changed[scene['b']], 150);
  EXPECT_EQ(scene.player.changed[scene['c']], 15);
  EXPECT_EQ(scene.player.changed[scene['d']], 3);
}

TEST(Rates, EachComponentComesAtTheHighestRateOfTheWatchesThatNameIt) {
  Scene scene{{}};
  const EntityId id = scene.spawn(Position{10, 10}, Movement{{1, 0, 0}}, Health{}, Healing{}, Boss{});
  scene.seen(Interest{}
                 .watch<Position, Health>(where::everything(), {.hz = 2})
                 .watch<Position>(where::has<Boss>(), {.hz = 10})
                 .watch<Health>(where::has<Team>()));
  int positions = 0;
  int healths = 0;
  scene.player.inspect = [&](const RemoteEntity& entity) {
    positions += entity.changed<Position>() ? 1 : 0;
    healths += entity.changed<Health>() ? 1 : 0;
  };
  scene.step(200);
  EXPECT_EQ(positions, 100);
  EXPECT_EQ(healths, 20);
  EXPECT_FALSE(scene.player.get<Boss>(id));
}

TEST(Rates, SpawnsDeathsAndNewComponentsDoNotWaitForASlowTurn) {
  Scene scene{{{515, 510}}};
  EXPECT_EQ(scene.seen(watching(where::sphere(50), {.hz = 0.01})), "a");
  const EntityId id = scene.spawn(Position{520, 520});
  scene.step();
  EXPECT_TRUE(scene.player.sees(id));
  scene.set(id, Boss{});
  scene.despawn(scene['a']);
  scene.step();
  EXPECT_TRUE(scene.player.get<Boss>(id));
  EXPECT_EQ(scene.player.destroyed[scene['a']], 1);
}

TEST(Rates, ANewInterestTakesHoldWithinASecondHoweverSlowItIs) {
  Scene scene{{{100, 100}, {900, 900}}};
  // This one keeps both in the gateway.
  scene.join(2);
  EXPECT_EQ(scene.seen(watching(where::sphere_at({100, 100}, 5), {.hz = 0.01})), "a");
  scene.set(scene.avatar, watching(where::sphere_at({900, 900}, 5), {.hz = 0.01}));
  scene.step(20);
  EXPECT_EQ(scene.seen(), "b");
}

TEST(Interests, OneThatChangesInEveryTickIsFollowedInThatTick) {
  std::vector<Position> places;
  for (int index = 0; index < 26; ++index) places.push_back({400 + (8.0 * index), 100});
  Scene scene{places};
  scene.seen(where::sphere_at(places[0], 1));
  for (std::size_t index = 1; index < places.size(); ++index) {
    scene.set(scene.avatar, watching(where::sphere_at(places[index], 1)));
    scene.step();
    ASSERT_EQ(scene.seen(), std::string(1, static_cast<char>('a' + index)));
  }
  EXPECT_EQ(scene.player.left.size(), 25U);
  EXPECT_TRUE(scene.player.destroyed.empty());
}

TEST(Interests, TheViewAndOwnerOnlyFieldsFollowAUserToAnotherEntity) {
  Scene scene{{{512, 510}, {100, 100}, {105, 100}}, {.gateway = {.interest = watching(where::sphere(10))}}};
  scene.set(scene.avatar, Purse{1});
  scene.set(scene['b'], Purse{2});
  EXPECT_EQ(scene.seen(where::sphere(10) || where::entity(scene['b'])), "ab");
  EXPECT_EQ(scene.player.get<Purse>(scene.avatar).value().gold, 1);
  EXPECT_EQ(scene.player.get<Purse>(scene['b']).value().gold, 0);

  scene.submit(edit::remove<Avatar>(scene.avatar));
  scene.set(scene['b'], avatar_of(1));
  scene.step(2);
  EXPECT_EQ(scene.player.client.avatar(), scene['b']);
  EXPECT_EQ(scene.seen(), "bc");
  EXPECT_EQ(scene.player.get<Purse>(scene['b']).value().gold, 2);
  EXPECT_EQ(scene.player.left[scene.avatar], 1);

  scene.despawn(scene['b']);
  scene.step(2);
  EXPECT_EQ(scene.player.client.avatar(), EntityId{});
  EXPECT_EQ(scene.player.destroyed[scene['b']], 1);
  EXPECT_EQ(scene.player.left[scene['c']], 1);
}

TEST(Interests, ABadOneIsRefusedAtTheStartOrElseLoggedAndCountsAsEmpty) {
  struct Stranger {};
  Constraint deep = where::self();
  for (int depth = 0; depth <= Interest::max_depth; ++depth) deep = !deep;
  Constraint wide = where::self();
  for (std::size_t count = 0; count < Interest::max_nodes; ++count) wide = std::move(wide) || where::self();
  const std::vector<std::pair<Interest, std::string>> cases{
      {watching(where::sphere(-1)), "negative or not finite"},
      {watching(where::sphere(std::nan(""))), "negative or not finite"},
      {watching(where::box({1, -1, 1})), "negative or not finite"},
      {watching(where::sphere({10, 5})), "left sooner than it is entered"},
      {watching(where::self(), {.hz = 0.001}), "an hz of 0 or at least 0.01"},
      {watching(where::self(), {.priority = 0}), "a priority above 0"},
      {watching(where::has<Stranger>()), "a component that the game lacks"},
      {watching(where::same(&Healing::every)), "add replicate<Healing>()"},
      {Interest{}.watch<Movement>(where::self()), "add replicate<Movement>()"},
      {watching(deep), "nests over 16 deep"},
      {watching(wide), "over 1024 nodes"},
      {watching(Constraint{std::vector<detail::ConstraintNode>{}}), "malformed"},
      {Interest{std::vector<Watch>(65)}, "65 watches; max_watches is 64"}};
  for (const auto& bad : cases) {
    EXPECT_THAT(usage_error([&] { TestServer{{.gateway = {.interest = bad.first}}}.step(); }),
                HasSubstr(bad.second));
    Scene scene{{{511, 510}}};
    EXPECT_EQ(scene.seen(bad.first), "");
    EXPECT_THAT(scene.log, HasSubstr(to_string(scene.avatar) + " counts as empty"));
    EXPECT_THAT(scene.log, HasSubstr(bad.second));
    EXPECT_EQ(scene.seen(where::everything()), "a");
  }
}

TEST(Regions, AGatewayIsSentOnlyWhatItsOwnClientsLookAt) {
  TestServer server{{.gateway = {.interest = watching(where::sphere(40))},
                     .run = {.threads = 1, .cells = 16, .workers = 2},
                     .gateways = 2}};
  for (int x = 8; x < 1024; x += 16) {
    for (int y = 8; y < 1024; y += 16) server.spawn(Position::at(DVec2{x, y}));
  }
  const EntityId avatar = server.spawn(Position{100, 500}, avatar_of(1));
  Player& player = server.join(1);
  const auto check = [&] {
    const DVec2 centre = server.world().get<Position>(avatar)->xy();
    std::size_t near = 0;
    server.world().each<const Position>(
        [&](EntityId, const Position& position) { near += length(position.xy() - centre) <= 40 ? 1 : 0; });
    EXPECT_EQ(player.client.entities().size(), near);
    EXPECT_LT(server.rehearsal.statistics(0).entities, 100U);
    EXPECT_EQ(server.rehearsal.statistics(1).entities, 0U);
  };
  server.set(avatar, Movement{{3, 1, 0}});
  for (int tick = 0; tick < 200; ++tick) {
    server.step();
    check();
  }
  server.set(avatar, Position{100, 100});
  server.step(3);
  check();
  player.client.disconnect();
  server.step(20);
  EXPECT_EQ(server.rehearsal.statistics(0).entities, 0U);
}

TEST(Regions, GhostsAreNeverSentAndHandoversDoNotShow) {
  TestServer server{{.run = {.threads = 1, .workers = 3, .shuffle = 5}, .extend = [](Game& game) {
                       game.system("look", [](Query<With<Movement>>, Near<const Health>) {});
                     }}};
  for (int index = 0; index < 20; ++index)
    server.spawn(Position{470.0 + index, 505.0 + index}, Movement{{0.5, 0, 0}}, Health{}, Healing{});
  const Player& player = server.join(1);
  const std::uint64_t updates = player.client.statistics().updates;
  std::size_t ghosts = 0;
  for (int tick = 0; tick < 100; ++tick) {
    server.step();
    ASSERT_EQ(server.differences(player), 0U);
    for (const CellInfo& cell : server.world().cells()) ghosts += cell.ghosts;
  }
  EXPECT_GT(ghosts, 100U);
  EXPECT_EQ(player.client.statistics().updates, updates + (20 * 100));
  EXPECT_EQ(server.rehearsal.statistics().entities, 20U);
  EXPECT_TRUE(player.left.empty());
}

void age(Query<Purse> mortals) {
  for (auto [mortal, purse] : mortals) {
    if (++purse.rank == 20) mortal.despawn();
  }
}

TEST(Regions, WhatALayerDoesArrivesInTheTickInWhichItLands) {
  TestServer server{{.run = {.threads = 1, .cells = 4, .workers = 2},
                     .extend = [](Game& game) { game.layer("slow", {.every = 4}).system<age>(); }}};
  const EntityId id = server.spawn(Position{470, 510}, Movement{{1, 0, 0}}, Purse{});
  Player& player = server.join(1);
  for (; server.world().alive(id); server.step())
    ASSERT_EQ(player.get<Purse>(id).value().rank, server.world().get<Purse>(id)->rank);
  EXPECT_EQ(player.destroyed[id], 1);
  EXPECT_EQ(player.entered[id], 1);
}

TEST(Cells, AClientGetsThemTwiceASecondWhileItWatches) {
  Scene scene{{{10, 10}, {900, 900}},
              {.gateway = {.shows_cells = true}, .run = {.threads = 1, .cells = 4, .workers = 2}}};
  std::vector<CellsReport> reports;
  scene.player.client.watch_cells([&](const CellsReport& report) { reports.push_back(report); });
  scene.step(3);
  reports.clear();
  scene.step(40);
  ASSERT_EQ(reports.size(), 4U);
  EXPECT_EQ(reports.back().entities, 3U);
  EXPECT_EQ(reports.back().cell_count, scene.world().cells().size());
  std::size_t entities = 0;
  for (const CellInfo& cell : reports.back().cells) {
    EXPECT_EQ(cell.bounds.max.x - cell.bounds.min.x, 512);
    entities += cell.entities;
  }
  EXPECT_EQ(entities, 3U);
  scene.player.client.watch_cells({});
  scene.step(40);
  EXPECT_EQ(reports.size(), 4U);
}

TEST(Cells, TheyAreHiddenUnlessTheGameShowsThem) {
  Scene scene{{}};
  std::string reason;
  scene.player.client.on_disconnect([&](const std::string& why) { reason = why; });
  scene.player.client.watch_cells([](const CellsReport&) { ADD_FAILURE(); });
  scene.step(20);
  EXPECT_THAT(reason, HasSubstr("shows_cells is off"));
}

}  // namespace
}  // namespace shardless::test
