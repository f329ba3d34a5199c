// What goes wrong between a server and a client: loss, reordering and crowds.

#include "replication/test_server.hpp"
#include "support/tags.hpp"

namespace shardless::test {
namespace narrow {

struct Score {
  std::int32_t points = 0;
  static void describe(auto& field) { field("points", &Score::points); }
};

}  // namespace narrow
namespace {

struct Score {
  std::int64_t points = 0;
  static void describe(auto& field) { field("points", &Score::points); }
};

TEST(Replication, NoClientGetsAPositionThatIsNotFinite) {
  for (const double bad : {std::nan(""), HUGE_VAL, -HUGE_VAL}) {
    TestServer server{{.run = {.on_fault = OnFault::set_aside, .threads = 1, .cells = 4}}};
    const EntityId victim = server.spawn(Position{500, 500}, Movement{{1, 0, 0}});
    const EntityId other = server.spawn(Position{400, 500}, Movement{{1, 0, 0}});
    Player& player = server.join(1);
    player.inspect = [](const RemoteEntity& entity) { EXPECT_NEAR(entity.get<Position>()->x, 500, 100); };
    server.step(3);
    server.set(victim, Movement{{bad, 0, 0}});
    server.step(10);
    EXPECT_EQ(player.left[victim], 1);
    EXPECT_FALSE(player.sees(victim));
    EXPECT_NEAR(player.get<Position>(other).value().x, server.world().get<Position>(other)->x, 0.005);
  }
}

TEST(Replication, AClientFollowsEntitiesWithEverNewSetsOfComponents) {
  TestServer server{{.extend = shuffle_tags<Health>}};
  std::vector<EntityId> ids(50);
  for (EntityId& id : ids) id = server.spawn(Position{500, 500}, Health{}, Healing{});
  const Player& player = server.join(1);
  server.step(20);
  for (const EntityId id : ids) server.set(id, Healing{1000});
  server.despawn(ids.front());
  server.step(10);
  EXPECT_EQ(server.differences(player), 0U);
  EXPECT_EQ(player.destroyed, (std::map<EntityId, int>{{ids.front(), 1}}));
  EXPECT_THAT(player.left, testing::IsEmpty());
}

TEST(Replication, APositionFarFromTheOriginIsWithinOneStep) {
  TestServer server{{.world = {.edges = Edges::clamp, .bounds = {.max = {0x1p24, 0x1p24}}, .tick_hz = 20}}};
  const EntityId mover = server.spawn(Position{10'000'000, 5});
  server.spawn(Position{10'000'010, 5}, avatar_of(1), watching(where::sphere(20)));
  const Player& player = server.join(1);
  server.set(mover, Movement{{1.0 / 1024, 0, 0}});
  server.step();
  for (int tick = 1; tick <= 1024; ++tick) {
    server.step();
    ASSERT_NEAR(player.get<Position>(mover).value().x, 10'000'000 + (tick / 1024.0), 0.0051);
  }
  EXPECT_EQ(server.world().get<Position>(mover)->x, 10'000'001);
}

TEST(Replication, UpdatesNeverPauseWhenTheTickPassesTwoToThe32) {
  constexpr std::uint64_t start = (std::uint64_t{1} << 32U) - 100;
  TestServer server{{.run = {.start_tick = start, .threads = 1, .cells = 4}}};
  const EntityId mover = server.spawn(Position{507, 5}, Movement{{0.05, 0, 0}});
  const Player& player = server.join(1);
  ASSERT_LT(server.world().tick(), start + 50);
  while (server.world().tick() < start + 200) {
    server.step();
    const RemoteEntity entity = player.client.find(mover).value();
    ASSERT_EQ(entity.tick(), server.world().tick());
    ASSERT_EQ(server.differences(player), 0U);
    ASSERT_NEAR(entity.smooth<Position>()->x, entity.get<Position>()->x - 0.1, 0.03);
  }
}

TEST(Replication, EveryStateThatIsAppliedIsTheServersForItsTick) {
  TestServer server;
  const EntityId id = server.spawn(Position{10, 10}, Movement{{0.75, 0.25, 0}}, Health{}, Healing{7});
  Player& player = server.join(1);
  std::map<std::uint64_t, std::pair<double, int>> truth;
  server.rehearsal.live().subscribe({}, [&](const auto&) {
    truth[server.world().tick()] = {server.world().get<Position>(id)->x,
                                    server.world().get<Health>(id)->value};
  });
  std::uint64_t latest = 0;
  player.inspect = [&](const RemoteEntity& entity) {
    EXPECT_GT(entity.tick(), std::exchange(latest, entity.tick()));
    EXPECT_NEAR(entity.get<Position>()->x, truth.at(entity.tick()).first, 1e-9);
    EXPECT_EQ(entity.get<Health>()->value, truth.at(entity.tick()).second);
  };
  player.changed.clear();
  server.rehearsal.set_network({.delay_ms = 125, .jitter_ms = 100, .loss = 0.2, .duplication = 0.2});
  server.step(1000);
  EXPECT_GT(player.changed[id], 500);
  EXPECT_EQ(player.client.statistics().connections, 1U);
  EXPECT_EQ(player.client.state(), Client::State::connected);
}

/// Walkers that stop and go among the bands of three clients, on a network that loses packets.
void check_bands(std::uint64_t seed) {
  TestServer server{
      {.world = torus,
       .gateway = {.interest = Interest{}.bands({{{20, 22}, 0}, {45, 10}, {70, 3}, {{100, 105}, 1}}),
                   .bytes_per_second = seed % 3 == 0 ? 3000.0 : 256'000},
       .seed = seed}};
  Random random{seed};
  std::vector<EntityId> ids;
  while (ids.size() < 120) {
    ids.push_back(server.spawn(Position{400 + (2.0 * random.below(100)), 400 + (2.0 * random.below(100))},
                               Movement{}, Health{}, Healing{1 + random.below<std::uint64_t>(40)}));
  }
  server.step();
  std::map<std::pair<EntityId, std::uint64_t>, std::pair<DVec2, int>> truth;
  server.rehearsal.live().subscribe({}, [&](const auto&) {
    server.world().each<const Position, const Health>(
        [&](EntityId id, const Position& at, const Health& health) {
          truth[{id, server.world().tick()}] = {at.xy(), health.value};
        });
  });
  const auto is_as_of = [&](const RemoteEntity& entity, std::uint64_t tick) {
    const auto [place, health] = truth.at({entity.id(), tick});
    return length(entity.get<Position>()->xy() - place) < 1e-9 && entity.get<Health>()->value == health;
  };
  const std::array players{&server.connect(1), &server.connect(2), &server.connect(3)};
  for (std::size_t index = 0; index < players.size(); ++index) {
    server.set(ids[index], avatar_of(index + 1));
    players[index]->inspect = [&](const RemoteEntity& entity) {
      EXPECT_TRUE(is_as_of(entity, entity.tick()));
    };
  }
  server.rehearsal.set_network({.delay_ms = 80.0 * (seed % 4), .jitter_ms = 30.0 * (seed % 4), .loss = 0.15});
  for (int round = 0; round < 2; ++round) {
    for (int tick = 0; tick < 120; ++tick) {
      server.set(ids[random.below(ids.size())], Movement{{random.below(5) - 2, random.below(5) - 2, 0}});
      for (int stops = 0; stops < 4; ++stops) server.set(ids[random.below(ids.size())], Movement{});
      server.step();
    }
    for (const EntityId id : ids) {
      server.set(id, Movement{});
      server.submit(edit::remove<Healing>(id));
    }
    server.step(120);
    const std::uint64_t tick = server.world().tick();
    for (std::size_t index = 0; index < players.size(); ++index) {
      for (const EntityId id : ids) {
        const double distance = length(truth.at({id, tick}).first - truth.at({ids[index], tick}).first);
        const auto entity = players[index]->client.find(id);
        EXPECT_TRUE(entity ? distance <= 105 && is_as_of(*entity, tick) : distance > 100) << distance;
      }
    }
  }
}

TEST(Replication, EntitiesThatStopAndGoAmongBandsAreRightInEachUpdateAndInTheEnd) {
  const char* const asked = std::getenv("SHARDLESS_MODEL_SEEDS");
  for (std::uint64_t seed = 1; seed <= (asked != nullptr ? std::stoull(asked) : 3) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    check_bands(seed);
  }
}

TEST(Replication, ALastUpdateThatIsLostComesAgainAndThenNoMore) {
  TestServer server{{.network = {.delay_ms = 50}}};
  const EntityId id = server.spawn(Position{10, 10}, Movement{{1, 0, 0}});
  const Player& player = server.join(1);
  ASSERT_TRUE(server.rehearsal.step_until([&] { return server.world().get<Position>(id)->x == 49; }));
  server.submit(edit::remove<Movement>(id));
  server.drop(1);
  server.step(2);
  ASSERT_EQ(server.world().get<Position>(id)->x, 50);
  EXPECT_EQ(player.get<Position>(id).value().x, 49);
  server.step(18);
  EXPECT_EQ(player.get<Position>(id).value().x, 50);
  const std::uint64_t updates = server.rehearsal.statistics().updates;
  server.step(300);
  EXPECT_EQ(server.rehearsal.statistics().updates, updates);
}

TEST(Replication, AnItemThatIsAppendedAsAClientJoinsArrivesOnce) {
  // One of these is the tick of first sight.
  for (std::uint64_t wait = 1; wait < 10; ++wait) {
    TestServer server;
    const EntityId id = server.spawn(Position{10, 10}, Bag{{4}});
    Player& player = server.connect(1);
    server.step(wait);
    server.set(id, Bag{{4, 9}});
    server.step(20);
    EXPECT_EQ(player.get<Bag>(id).value().items, (std::vector{4, 9}));
    EXPECT_EQ(player.entered[id], 1);
  }
}

TEST(Replication, AnItemThatIsAppendedAsAnEntityComesIntoRangeArrivesOnce) {
  TestServer server;
  server.spawn(Position{100, 100}, avatar_of(1), watching(where::sphere(20)));
  const EntityId id = server.spawn(Position{121, 100}, Bag{{4}});
  Player& player = server.join(1);
  server.set(id, Position{119, 100});
  server.set(id, Bag{{4, 9}});
  server.step(10);
  EXPECT_EQ(player.get<Bag>(id).value().items, (std::vector{4, 9}));
  EXPECT_EQ(player.entered[id], 1);
  EXPECT_EQ(player.changed[id], 0);
}

TEST(Replication, ALostDespawnComesAgainAndAnOldUpdateRevivesNothing) {
  TestServer server;
  for (int index = 0; index < 100; ++index) server.spawn(Position{10.0 * index, 10}, Movement{{0, 1, 0}});
  const Player& player = server.join(1);
  server.rehearsal.set_network({.delay_ms = 3000});
  server.step();
  server.rehearsal.set_network({});
  for (const EntityId id : server.world().entities()) server.despawn(id);
  server.drop(5);
  server.step(40);
  EXPECT_EQ(player.destroyed.size(), 100U);
  const std::uint64_t updates = player.client.statistics().updates;
  server.step(40);
  EXPECT_EQ(player.client.statistics().updates, updates + 100);
  for (const auto& [id, count] : player.destroyed) EXPECT_EQ(count + player.entered.at(id), 2);
  EXPECT_TRUE(player.left.empty());
  EXPECT_TRUE(player.client.entities().empty());
  EXPECT_TRUE(server.join(2).entered.empty());
  EXPECT_EQ(server.rehearsal.statistics().entities, 0U);
}

TEST(Replication, AnEntityThatLeavesAndReturnsIsBackOnceWithItsNewValues) {
  for (const std::uint64_t absence : {1, 100}) {
    TestServer server{{.network = {.delay_ms = 100}}};
    server.spawn(Position{100, 100}, avatar_of(1), watching(where::sphere(20)));
    const EntityId a = server.spawn(Position{101, 100});
    const EntityId b = server.spawn(Position{110, 100}, Health{90}, Friends{a});
    server.step();
    server.set(a, Friends{b});
    Player& player = server.connect(1);
    player.inspect = [&](const RemoteEntity& entity) {
      EXPECT_TRUE(player.sees(entity.get<Friends>().value_or(Friends{entity.id()}).best));
    };
    server.step(40);
    server.set(b, Position{900, 100});
    server.set(b, Health{40});
    for (std::uint64_t tick = 0; tick < absence + 10; ++tick) {
      if (tick == absence) server.set(b, Position{110, 100});
      server.step();
      ASSERT_EQ(player.get<Friends>(a).value().best, b);
    }
    EXPECT_EQ(player.left[b], 1);
    EXPECT_EQ(player.entered[b], 2);
    EXPECT_EQ(player.get<Health>(b).value().value, 40);
  }
}

TEST(Replication, AnEntityBetweenTheEnterAndLeaveDistancesDoesNotFlicker) {
  TestServer server;
  server.spawn(Position{412, 100}, avatar_of(1), watching(where::sphere({100, 110})));
  const EntityId id = server.spawn(Position{513, 100});
  Player& player = server.join(1);
  EXPECT_FALSE(player.sees(id));
  for (int tick = 0; tick < 200; ++tick) {
    server.set(id, Position{tick % 2 == 0 ? 511.0 : 513.0, 100});
    server.step();
  }
  EXPECT_EQ(player.entered[id], 1);
  EXPECT_EQ(player.left[id], 0);
  server.set(id, Position{523, 100});
  server.step(20);
  EXPECT_EQ(player.entered[id], 1);
  EXPECT_EQ(player.left[id], 1);
}

/// Returns the sizes of the packets to the user who never owns the purse.
std::vector<std::size_t> pass_purse_on(int gold) {
  TestServer server;
  std::vector<std::size_t> sizes;
  server.rehearsal.set_filter([&](const Rehearsal::Packet& packet) {
    if (packet.is_to_client && packet.user == UserId{3}) sizes.push_back(packet.size);
    return true;
  });
  const EntityId id = server.spawn(Position{10, 10}, Purse{gold, 5}, Owner{UserId{1}});
  std::array<std::vector<int>, 3> seen;
  for (std::size_t index = 0; index < seen.size(); ++index) {
    server.connect(index + 1).inspect = [&seen, index](const RemoteEntity& entity) {
      seen[index].push_back(entity.get<Purse>()->gold);
      EXPECT_EQ(entity.get<Purse>()->rank, 5);
    };
  }
  server.step(20);
  server.set(id, Owner{UserId{2}});
  server.step(20);
  server.set(id, Purse{gold + 1, 5});
  server.step(20);
  EXPECT_EQ(seen[0], (std::vector{gold, 0}));
  EXPECT_EQ(seen[1], (std::vector{0, gold, gold + 1}));
  EXPECT_EQ(seen[2], std::vector{0});
  server.rehearsal.set_filter({});
  return sizes;
}

TEST(Replication, AnOwnerOnlyFieldFollowsTheOwnerAndIsInNoOtherPacket) {
  // The larger number takes 21 bits more.
  EXPECT_EQ(pass_purse_on(777), pass_purse_on(2'000'000'000));
}

void mill_about(Query<Position, With<Avatar>> players) {
  for (auto [player, position] : players) {
    Random random = player.random();
    position = {random.uniform(509, 516), random.uniform(509, 516)};
  }
}

TEST(Replication, ACrowdStaysWithinTheBudgetAndNobodyInItStarves) {
  TestServer server{{.gateway = {.bytes_per_second = 64'000},
                     .network = {.delay_ms = 50},
                     .extend = [](Game& game) { game.system<mill_about>(); }}};
  for (std::uint64_t user = 1; user <= 1000; ++user)
    server.spawn(Position{512, 512}, avatar_of(user), Health{}, Healing{});
  std::map<std::uint64_t, std::map<std::uint64_t, std::size_t>> bytes;
  server.rehearsal.set_filter([&](const Rehearsal::Packet& packet) {
    for (std::uint64_t later = 0; later < 20 && packet.is_to_client; ++later)
      bytes[packet.user.value][server.world().tick() + later] += packet.size;
    return true;
  });
  const std::array players{&server.connect(1), &server.connect(500), &server.connect(1000)};
  server.step(40);
  std::uint64_t longest_wait = 0;
  for (int tick = 0; tick < 100; ++tick) {
    server.step();
    for (const Player* player : players) {
      const auto entities = player->client.entities();
      ASSERT_EQ(entities.size(), 1000U);
      for (const RemoteEntity& entity : entities)
        longest_wait = std::max(longest_wait, player->client.tick() - entity.tick());
      ASSERT_EQ(player->client.find(player->client.avatar()).value().tick(), player->client.tick());
    }
  }
  EXPECT_GT(longest_wait, 0U);
  EXPECT_LT(longest_wait, 40U);
  for (const auto& [user, by_second] : bytes) {
    for (const auto& [tick, size] : by_second) ASSERT_LE(size, 64'000U);
    EXPECT_GT(by_second.at(server.world().tick()), 55'000U);
  }
  EXPECT_EQ(server.rehearsal.statistics().connections, 3U);
  server.rehearsal.set_filter({});
}

TEST(Replication, TheHighestPriorityOfAnEntitysWatchesGivesItsShareOfTheBudget) {
  TestServer server{
      {.gateway = {.interest = watching(where::everything()).watch(where::has<Boss>(), {.priority = 8}),
                   .bytes_per_second = 4000}}};
  const EntityId boss = server.spawn(Position{5, 5}, Movement{{1, 0, 0}}, Boss{});
  const EntityId plain = server.spawn(Position{5, 5}, Movement{{1, 0, 0}});
  for (int index = 0; index < 800; ++index) server.spawn(Position{5, 5}, Movement{{1, 0, 0}});
  Player& player = server.join(1);
  server.step(100);
  player.changed.clear();
  server.step(300);
  EXPECT_GT(player.changed[plain], 10);
  EXPECT_GT(player.changed[boss], 4 * player.changed[plain]);
}

TEST(Replication, AClientThatJoinsAmong20000EntitiesEndsWithExactlyThose) {
  TestServer server{{.network = {.delay_ms = 50, .loss = 0.05}}};
  Random random{1};
  const auto spawn = [&] {
    return server.spawn(Position{random.uniform(0, 1024), random.uniform(0, 1024)},
                        Health{random.below(1000)});
  };
  std::vector<EntityId> first(20'000);
  std::ranges::generate(first, spawn);
  const Player& player = server.connect(1);
  ASSERT_TRUE(server.rehearsal.step_until([&] { return !player.entered.empty(); }));
  for (std::size_t index = 0; index < 100; ++index) {
    server.despawn(first[200 * index]);
    spawn();
    if (index % 10 == 9) server.step();
  }
  ASSERT_LT(player.entered.size(), 20'000U);
  server.step(100);
  EXPECT_EQ(server.world().size(), 20'000U);
  EXPECT_EQ(server.differences(player), 0U);
  EXPECT_EQ(player.client.statistics().connections, 1U);
  EXPECT_EQ(server.log, "");
}

TEST(Replication, AClientWithAnotherFieldTypeIsRefusedAndBothSidesAreToldWhy) {
  TestServer server{{.protocol = usual_protocol().replicate<Score>()}};
  const Player& player = server.connect(1, {.protocol = Protocol{}.replicate<narrow::Score>()});
  server.step(60);
  const char* const why =
      "Score.points is a 32-bit signed integer on the client, and a 64-bit signed integer on the server";
  EXPECT_EQ(player.client.state(), Client::State::ended);
  EXPECT_THAT(player.client.problem(), HasSubstr(why));
  EXPECT_THAT(server.log, HasSubstr(why));
  EXPECT_EQ(server.rehearsal.statistics().connections, 0U);
}

TEST(Replication, AClientMayListComponentsInAnotherOrderOrLeaveSomeOut) {
  TestServer server;
  const EntityId id = server.spawn(Position{1, 2}, Health{3}, Team{4, "red"}, Bag{{5}}, Boss{});
  const Player& reversed =
      server.join(1, {.protocol = Protocol{}.replicate<Boss, Friends, Bag, Purse, Team, Health>()});
  const Player& sparse = server.join(2, {.protocol = Protocol{}.replicate<Team>()});
  EXPECT_EQ(server.differences(reversed), 0U);
  EXPECT_EQ(reversed.get<Bag>(id).value().items, std::vector{5});
  EXPECT_TRUE(reversed.get<Boss>(id));
  EXPECT_EQ(sparse.get<Team>(id).value().name, "red");
  EXPECT_THAT(usage_error([&] { sparse.get<Health>(id); }), HasSubstr("add replicate<Health>()"));
}

TEST(Replication, EveryClientEqualsTheServerAfterASoakOnATerribleNetwork) {
  TestServer server{{.network = {.delay_ms = 1000, .jitter_ms = 100, .loss = 0.25, .duplication = 0.25}}};
  const std::array players{&server.connect(1), &server.connect(2), &server.connect(3), &server.connect(4)};
  Random random{2};
  std::vector<EntityId> ids(50);
  for (int tick = 0; tick < 1500; ++tick) {
    EntityId& id = ids[random.below(ids.size())];
    if (id && random.chance(0.7)) {
      server.set(id, Health{random.below(1'000'000)});
    } else {
      if (id) server.despawn(id);
      id = server.spawn(Position{random.uniform(400, 600), random.uniform(400, 600)},
                        Movement{{random.uniform(-1, 1), random.uniform(-1, 1), 0}}, Health{}, Healing{3});
    }
    server.step();
  }
  for (const EntityId id : ids) {
    server.submit(edit::remove<Movement>(id));
    server.submit(edit::remove<Healing>(id));
  }
  server.step(600);
  for (const Player* player : players) {
    EXPECT_EQ(server.differences(*player), 0U);
    EXPECT_EQ(player->client.statistics().connections, 1U);
    EXPECT_GT(player->destroyed.size(), 200U);
  }
}

}  // namespace
}  // namespace shardless::test
