// What one entity's excess costs the other players, and how it is told.

#include "replication/test_server.hpp"

namespace shardless::test {
namespace {

Bag random_bag(std::size_t items, std::uint64_t seed) {
  Bag bag;
  while (bag.items.size() < items)
    bag.items.push_back(static_cast<int>(mix(combine(seed, bag.items.size()))));
  return bag;
}

TEST(Excess, AnEntityThatOutgrowsTheLimitLeavesOnlyTheViewsThatWantTooMuchOfIt) {
  TestServer server;
  const EntityId id = server.spawn(Position{1, 1}, Movement{{1, 0, 0}}, Bag{});
  server.spawn(avatar_of(2), Interest{}.watch<Position>(where::everything()));
  Player& greedy = server.join(1);
  const Player& modest = server.join(2);
  server.set(id, random_bag(70'000, 1));
  server.step(5);
  EXPECT_EQ(greedy.left[id], 1);
  EXPECT_EQ(modest.get<Position>(id).value().x, server.world().get<Position>(id)->x);
  EXPECT_THAT(server.log, HasSubstr("entity " + to_string(id) + " of "));
  EXPECT_EQ(server.rehearsal.statistics().not_sent["entity_too_large"], 1U);
}

TEST(Excess, ALargeEntityThatKeepsChangingHoldsUpNoOtherAndStaysWithinTheBudget) {
  TestServer server{{.gateway = {.bytes_per_second = 20'000}}};
  const EntityId walker = server.spawn(Position{1, 1}, Movement{{1, 0, 0}});
  const EntityId hoarder = server.spawn(Position{1, 1}, Bag{});
  Player& player = server.join(1);
  const std::uint64_t before = player.client.statistics().bytes_received;
  for (std::uint64_t tick = 0; tick < 100; ++tick) {
    server.set(hoarder, random_bag(4000, tick));
    server.step();
    ASSERT_EQ(player.client.find(walker).value().tick(), server.world().tick());
  }
  EXPECT_GE(player.changed[hoarder], 4);
  EXPECT_LT(player.client.statistics().bytes_received - before, 125'000U);
}

TEST(Excess, ALargeEntityDelaysNoAvatarAndLeavesNoBudgetUnused) {
  for (const auto& [items, bytes_per_second] : {std::pair{190, 20'000}, {250, 20'000}, {4000, 1400}}) {
    SCOPED_TRACE(items);
    TestServer server{
        {.gateway = {.interest = watching(where::everything()).watch(where::has<Boss>(), {.priority = 10}),
                     .bytes_per_second = static_cast<double>(bytes_per_second)}}};
    const EntityId avatar = server.spawn(Position{1, 1}, Movement{{1, 0, 0}}, avatar_of(1));
    const EntityId hoarder = server.spawn(Position{1, 1}, Bag{});
    for (int index = 0; index < 400 && items < 1000; ++index) {
      server.spawn(Position{1, 1}, Movement{{1, 0, 0}});
      if (index % 2 == 0) server.spawn(Position{1, 1}, Movement{{1, 0, 0}}, Boss{});
    }
    Player& player = server.join(1);
    server.step(30);
    const std::uint64_t before = player.client.statistics().bytes_received;
    for (std::uint64_t tick = 0; tick < 100; ++tick) {
      server.set(hoarder, random_bag(items, tick));
      server.step();
      ASSERT_EQ(player.client.find(avatar).value().tick(), server.world().tick());
    }
    EXPECT_GT(player.changed[hoarder], 0);
    EXPECT_GT(player.client.statistics().bytes_received - before, 0.8 * 5 * bytes_per_second);
  }
}

struct Speech {
  Bag words{};
  static void describe(auto& field) { field("words", &Speech::words); }
};

/// An entity with a `Boss` tells everyone 2.4 MB in one tick.
ServerSetup with_orators(Reliability reliability) {
  return {.protocol = usual_protocol().to_clients<Speech>(reliability), .extend = [](Game& game) {
            game.system("speak", [](Query<With<Boss>> orators) {
              for (auto [orator] : orators) {
                for (std::uint64_t part = 0; part < 40; ++part)
                  orator.send(all_clients, Speech{random_bag(15'000, part)});
                orator.despawn();
              }
            });
          }};
}

TEST(Excess, ABurstOfReliableMessagesArrivesInOrderAndEndsOnlyAConnectionThatTakesNothing) {
  TestServer server{with_orators(Reliability::reliable)};
  Client& listener = server.join(1).client;
  server.join(2);
  server.rehearsal.set_filter([](const Rehearsal::Packet& packet) { return packet.user != UserId{2}; });
  std::uint64_t heard = 0;
  listener.on<Speech>(
      [&](const Speech& speech) { EXPECT_EQ(speech.words.items[0], random_bag(1, heard++).items[0]); });
  server.spawn(Boss{});
  EXPECT_TRUE(server.rehearsal.step_until([&] { return heard == 40 && !server.log.empty(); }));
  EXPECT_EQ(listener.statistics().connections, 1U);
  EXPECT_THAT(server.log, HasSubstr("user 2 is cut off: \"reliable messages are sent faster"));
}

TEST(Excess, UnreliableMessagesThatAreDroppedAreCountedAndLogged) {
  TestServer server{with_orators(Reliability::unreliable)};
  Client& listener = server.join(1).client;
  std::uint64_t heard = 0;
  listener.on<Speech>([&](const Speech&) { ++heard; });
  server.spawn(Boss{});
  server.step(100);
  EXPECT_LT(heard, 40U);
  EXPECT_EQ(heard + server.rehearsal.statistics().not_sent["unreliable_message"], 40U);
  EXPECT_THAT(server.log, HasSubstr("unreliable messages to a client are dropped"));
}

}  // namespace
}  // namespace shardless::test
