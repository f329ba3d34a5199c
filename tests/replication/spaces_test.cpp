// What clients and gateways have of a world with spaces.

#include "replication/test_server.hpp"

#include "support/temporary_folder.hpp"

namespace shardless::test {
namespace {

using testing::ElementsAre;

constexpr Position middle{510, 510};

std::set<EntityId> in_view_of(const Player& player) {
  std::set<EntityId> ids;
  for (const RemoteEntity& entity : player.client.entities()) ids.insert(entity.id());
  return ids;
}

/// Two spaces on two workers. All that is placed stands on one spot.
class TwoSpaces : public testing::Test, public TestServer {
 protected:
  explicit TwoSpaces(ServerSetup setup = {}) : TestServer(on_two_workers(std::move(setup))) {
    red = spawn(Space{}, Team{1});
    blue = spawn(Space{}, Team{1});
    step();
  }

  EntityId place(EntityId space, const auto&... more) { return spawn(middle, InSpace{space}, more...); }

  EntityId red;
  EntityId blue;

 private:
  static ServerSetup on_two_workers(ServerSetup setup) {
    setup.run.workers = 2;
    return setup;
  }
};

TEST_F(TwoSpaces, NoConstraintSelectsAnEntityOfAnotherSpace) {
  // Another client keeps all of each space in the gateway.
  const std::array spaces{EntityId{}, red, blue};
  std::vector<EntityId> bosses;
  for (const EntityId space : spaces) {
    bosses.push_back(place(space, Boss{}, Team{2}, Owner{UserId{1}}));
    place(space, avatar_of(10 + bosses.size()), watching(where::everything()));
    join(10 + bosses.size());
  }
  const EntityId avatar = spawn(middle, avatar_of(1), Team{2}, Friends{{}, bosses}, Interest{});
  const Player& player = join(1);

  using namespace where;
  const std::vector<Interest> interests{watching(sphere(5)),
                                        watching(sphere(HUGE_VAL), {.hz = 4}),
                                        watching(cylinder_at(middle, 5)),
                                        watching(box({5, 5, 5})),
                                        watching(cone(5, 4)),
                                        watching(everything()),
                                        watching(!self()),
                                        watching(has<Boss>()),
                                        watching(owned()),
                                        watching(same(&Team::id)),
                                        watching(equals(&Team::id, 2)),
                                        watching(referenced_by(&Friends::others)),
                                        watching(entity(bosses[0]) || entity(bosses[1]) || entity(bosses[2])),
                                        Interest{}.nearest(1, has<Boss>() && sphere(5)),
                                        Interest{}.nearest(1, referenced_by(&Friends::others))};
  for (std::size_t kind = 0; kind < interests.size(); ++kind) {
    set(avatar, interests[kind]);
    for (std::size_t own = 0; own < spaces.size(); ++own) {
      set(avatar, InSpace{spaces[own]});
      step(8);
      EXPECT_EQ(player.client.space(), spaces[own]);
      for (std::size_t other = 0; other < spaces.size(); ++other)
        EXPECT_EQ(player.sees(bosses[other]), other == own) << kind << ", " << own << ", " << other;
    }
  }
}

TEST_F(TwoSpaces, WhatHasNeitherPositionNorSpaceIsForAllAndASpaceItselfOnlyForThoseInIt) {
  const EntityId scoreboard = spawn(Team{1});
  const EntityId no_space = spawn(Team{1}, InSpace{});
  const EntityId clock = spawn(AlwaysRelevant{}, Health{});
  const EntityId red_flag = place(red, AlwaysRelevant{});
  const EntityId red_score = spawn(InSpace{red}, Team{1});
  const EntityId sun = spawn(middle, AlwaysRelevant{});
  const Interest teams = watching(where::has<Team>());
  const EntityId fighter = place(red, avatar_of(1), teams);
  const EntityId spectator = spawn(InSpace{blue}, avatar_of(2), teams, Health{});

  EXPECT_EQ(in_view_of(join(1)), (std::set{fighter, red, red_flag, red_score, scoreboard, no_space, clock}));
  EXPECT_EQ(in_view_of(join(2)), (std::set{spectator, blue, scoreboard, no_space, clock}));
  EXPECT_EQ(in_view_of(join(3)), (std::set{sun, scoreboard, no_space, clock}));
}

TEST_F(TwoSpaces, AnEntityThatGoesElsewhereLeavesAViewAtOnceWhateverItsTurn) {
  place(blue, avatar_of(2), watching(where::sphere(50)));
  const Player& neighbour = join(2);
  const EntityId avatar = place(red, avatar_of(1));
  const Player& player = join(1);
  for (const double hz : {0.0, 0.5}) {
    set(avatar, watching(where::sphere(50), {.hz = hz}));
    const EntityId walker = place(red, Movement{{0.01, 0, 0}});
    step(50);
    ASSERT_TRUE(player.sees(walker));
    set(walker, InSpace{blue});
    step();
    EXPECT_FALSE(player.sees(walker)) << hz;
    EXPECT_TRUE(neighbour.sees(walker));
    step(50);
    EXPECT_EQ(player.entered.at(walker), 1);
  }
}

TEST_F(TwoSpaces, TheOldSpaceLeavesBeforeTheClientIsToldAndNothingGlides) {
  const EntityId scoreboard = spawn(Team{1});
  const EntityId left_behind = place(red);
  const EntityId met = place(blue);
  const EntityId mate = place(red);
  const EntityId avatar =
      place(red, avatar_of(1), watching(where::sphere(50) || where::equals(&Team::id, 1)));
  Player& player = join(1, {.options = {.extra_delay_seconds = 0.125, .past_seconds = 1}});
  std::vector<EntityId> told;
  player.client.on_space([&](EntityId space) {
    told.push_back(space);
    EXPECT_EQ(player.left[left_behind], 1);
    EXPECT_FALSE(player.entered.contains(met));
  });
  step(30);

  for (const EntityId member : {avatar, mate}) {
    set(member, InSpace{blue});
    set(member, Position{511, 510});
  }
  for (int tick = 0; tick < 10; ++tick) {
    step();
    for (const EntityId member : {avatar, mate}) {
      if (const auto entity = player.client.find(member)) {
        EXPECT_EQ(entity->smooth<Position>()->x, 511);
      }
    }
  }
  EXPECT_THAT(told, ElementsAre(blue));
  EXPECT_EQ(in_view_of(player), (std::set{avatar, mate, met, blue, scoreboard}));
  EXPECT_EQ(player.left[avatar] + player.left[scoreboard], 0);
  EXPECT_EQ(player.client.past().space, red);
  step(20);
  EXPECT_EQ(player.client.past().space, blue);
}

TEST_F(TwoSpaces, AViewNeverMixesSpacesOnABadNetwork) {
  const std::array spaces{EntityId{}, red, blue};
  std::map<EntityId, EntityId> homes;
  for (const EntityId space : spaces) {
    for (int count = 0; count < 150; ++count) homes[place(space, Movement{{0.001, 0, 0}})] = space;
    place(space, avatar_of(homes.size()), watching(where::sphere(50)));
    join(homes.size());
  }
  const EntityId avatar = place(red, avatar_of(1), watching(where::sphere(50)));
  const EntityId mate = place(red);
  const Player& player = join(1);
  const auto count_of_own_space = [&] {
    int count = 0;
    for (const EntityId id : in_view_of(player)) {
      if (!homes.contains(id)) continue;
      EXPECT_EQ(homes.at(id), player.client.space());
      ++count;
    }
    return count;
  };

  Random random{7};
  for (int round = 0; round < 20 && !HasFailure(); ++round) {
    rehearsal.set_network({.delay_ms = 150, .jitter_ms = 140, .loss = 0.3, .duplication = 0.1});
    EntityId last;
    for (int move = 0; move < 3; ++move) {
      last = spaces.at(random.below(spaces.size()));
      for (const EntityId member : {avatar, mate}) set(member, InSpace{last});
      for (int left = random.between(1, 8); left > 0; --left) {
        step();
        count_of_own_space();
      }
    }
    rehearsal.set_network({});
    EXPECT_TRUE(rehearsal.step_until([&] {
      return count_of_own_space() == 150 && player.client.space() == last && player.sees(mate);
    })) << round;
  }
  EXPECT_EQ(player.client.statistics().connections, 1U);
}

TEST_F(TwoSpaces, AClientLearnsItsSpaceAgainOnANewConnectionAndIsInTheOpenWorldOnceThatCloses) {
  const EntityId prop = place(red);
  place(red, avatar_of(1));
  Player& player = join(1);
  std::vector<EntityId> told;
  player.client.on_space([&](EntityId space) { told.push_back(space); });
  rehearsal.kill_gateway(0);
  rehearsal.start_gateway(0);
  EXPECT_TRUE(rehearsal.step_until([&] { return told.size() == 2 && player.sees(prop); }));
  EXPECT_THAT(told, ElementsAre(EntityId{}, red));

  despawn(red);
  step(3);
  EXPECT_THAT(told, ElementsAre(EntityId{}, red, EntityId{}));
  EXPECT_FALSE(player.sees(prop));
}

TEST_F(TwoSpaces, ABotThatKeepsNoEntitiesKnowsItsSpace) {
  place(red, avatar_of(1));
  EXPECT_EQ(join(1, {.options = {.keeps_entities = false}}).client.space(), red);
}

TEST_F(TwoSpaces, StatingASpaceCostsNothingOnceItIsAcknowledged) {
  place({}, avatar_of(1), Interest{});
  place(red, avatar_of(2), Interest{});
  join(1);
  join(2);
  std::map<std::uint64_t, std::size_t> largest;
  rehearsal.set_filter([&](const Rehearsal::Packet& packet) {
    if (packet.is_to_client) largest[packet.user.value] = std::max(largest[packet.user.value], packet.size);
    return true;
  });
  step(40);
  EXPECT_LT(largest.at(2), largest.at(1) + sizeof(EntityId));
}

struct SpaceNoter : GatewayHooks {
  void on_tick(Relay& relay) override {
    for (const UserId user : relay.users())
      relay.send_bytes(user, encode(relay.space_of(user)), Reliability::reliable);
  }
};

class SpacesWithMessages : public TwoSpaces {
 protected:
  SpacesWithMessages()
      : TwoSpaces({.protocol = usual_protocol().to_clients<Health>(),
                   .gateway = {.shows_cells = true, .hooks = [] { return std::make_unique<SpaceNoter>(); }},
                   .extend = [](Game& game) {
                     game.system("shout", [](Query<const Health, With<Boss>> bosses) {
                       for (auto [boss, health] : bosses) boss.send(viewers_of(boss.id()), health);
                     });
                   }}) {}
};

TEST_F(SpacesWithMessages, ViewersHooksAndCellReportsGoByTheClientsSpace) {
  std::uint64_t user = 0;
  for (const EntityId space : {red, blue, EntityId{}}) {
    place(space, Boss{}, Health{static_cast<int>(++user)});
    place(space, avatar_of(user));
    Client& client = join(user).client;
    std::set<int> heard;
    EntityId noted{1};
    std::size_t in_cells = 0;
    client.on<Health>([&](const Health& health) { heard.insert(health.value); });
    client.on_bytes([&](Client::ByteView bytes) { noted = decode<EntityId>(bytes); });
    client.watch_cells([&](const CellsReport& report) {
      in_cells = 0;
      for (const CellInfo& cell : report.cells) in_cells += cell.entities;
    });
    step(20);
    EXPECT_THAT(heard, ElementsAre(user));
    EXPECT_EQ(noted, space);
    EXPECT_EQ(in_cells, 2U);
    client.on<Health>({});
    client.on_bytes({});
    client.watch_cells({});
  }
}

TEST_F(TwoSpaces, AnAvatarThatGoesWithItsSpaceIsDestroyedForItsClient) {
  const EntityId avatar = place(red, avatar_of(1), watching(where::sphere(50)));
  const EntityId monster = place(red);
  Player& player = join(1);
  ASSERT_TRUE(player.sees(monster));
  despawn(red);
  step(10);
  EXPECT_EQ(player.destroyed[avatar], 1);
  EXPECT_EQ(player.left[avatar], 0);
  EXPECT_EQ(player.client.space(), EntityId{});
  EXPECT_FALSE(player.sees(monster));
}

TEST(ManySpaces, AGatewayHoldsOnlyThoseThatItsClientsAreIn) {
  TestServer server{{.run = {.threads = 1}}};
  std::vector<EntityId> spaces(300);
  for (EntityId& space : spaces) space = server.spawn(Space{});
  server.step();
  for (const EntityId space : spaces) {
    server.spawn(middle, InSpace{space}, Movement{{0.01, 0, 0}});
    server.spawn(middle, InSpace{space}, AlwaysRelevant{});
    server.spawn(Position{}, InSpace{space}, Boss{});
    server.spawn(Position{}, InSpace{space});
  }
  server.spawn(middle);
  const EntityId avatar = server.spawn(middle, InSpace{spaces[0]}, avatar_of(1),
                                       watching(where::sphere(20) || where::has<Boss>()));
  const Player& player = server.join(1);
  for (const EntityId space : std::span{spaces}.first(5)) {
    server.set(avatar, InSpace{space});
    server.step(8);
    EXPECT_EQ(in_view_of(player).size(), 4U);
    EXPECT_EQ(server.rehearsal.statistics().entities, 4U);
  }
  server.set(avatar, watching(where::everything()));
  server.step(8);
  EXPECT_EQ(server.rehearsal.statistics().entities, 6U);
}

TEST(SpacesInRecovery, AClientEndsUpInTheSpaceThatTheRecoveredWorldHasItIn) {
  const support::TemporaryFolder folder;
  Game game{square};
  serve(game, usual_protocol());
  Rehearsal rehearsal{game, {.run = {.threads = 1}, .keep = {.file = folder.path("world.db")}}};
  const auto submit = [&](Bytes bytes) { return rehearsal.live().submit({.bytes = std::move(bytes)}); };
  const EntityId room = submit(edit::spawn(Space{}));
  rehearsal.step();
  const EntityId prop = submit(edit::spawn(middle, InSpace{room}));
  const EntityId avatar = submit(edit::spawn(middle, avatar_of(1)));
  const Player player{rehearsal.connect(UserId{1})};
  rehearsal.step(20);
  submit(edit::set(avatar, InSpace{room}));
  rehearsal.step();
  rehearsal.live().flush();
  rehearsal.crash();
  const EntityId later = submit(edit::spawn(middle, InSpace{room}));
  submit(edit::spawn(middle));
  rehearsal.step(20);
  EXPECT_EQ(player.client.space(), room);
  EXPECT_EQ(in_view_of(player), (std::set{avatar, prop, later}));
}

}  // namespace
}  // namespace shardless::test
