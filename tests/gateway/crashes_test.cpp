// What clients notice of a world that crashes and recovers.

#include "gateway/fixture.hpp"

namespace shardless::echo_game {
namespace {

class Crashes : public GatewayTest, public testing::WithParamInterface<int> {};

TEST_P(Crashes, AreOnlyAPauseInWhichNoReliableMessageIsLostOrDoubled) {
  const auto seed = static_cast<std::uint64_t>(GetParam());
  Random random{seed};
  open({.run = {.cells = 4, .workers = 2, .shuffle = seed},
        .keep = kept(),
        .network = {.delay_ms = 40, .jitter_ms = 30, .loss = 0.1, .duplication = 0.1},
        .seed = seed,
        .gateways = 2});
  std::map<std::uint64_t, TestClient*> players;
  for (const std::uint64_t user : {18, 19, 20, 21}) players[user] = &join(user, {.gateway = user % 2});
  std::map<std::uint64_t, std::uint32_t> sent;
  std::uint64_t latest = 0;
  for (int crash = 0; crash < 8; ++crash) {
    // It may come before the last one has been made up for.
    while (random.chance(0.93)) {
      for (const auto& [user, player] : players) {
        if (random.chance(0.5)) continue;
        player->client.send(Command{Command::tell_viewers, sent[user]});
        player->client.send(Note{sent[user]++});
      }
      random.chance(0.1) ? rehearsal->idle(3) : rehearsal->step();
      if (random.chance(0.04)) rehearsal->live().snapshot();
      if (random.chance(0.04)) rehearsal->live().flush();
      EXPECT_LE(std::exchange(latest, players[18]->client.tick()), players[18]->client.tick());
    }
    connect(first_spectator + crash, {.gateway = static_cast<std::size_t>(crash)}).client.send(Note{5});
    rehearsal->crash();
  }
  rehearsal->step(300);

  for (const auto& [user, player] : players) {
    SCOPED_TRACE(user);
    Texts events{"connected"};
    for (const std::uint32_t number : count_to(sent[user])) events.push_back(std::to_string(number));
    EXPECT_EQ(events_of(user), events);
    EXPECT_EQ(player->echoes, count_to(sent[user]));
    for (const std::uint64_t near : {19, 20}) {
      EXPECT_EQ(player->news[near], count_to(sent[near]));
      EXPECT_EQ(player->client.find(players[near]->client.avatar()).value().get<Score>().value().notes,
                sent[near]);
    }
    EXPECT_EQ(player->client.statistics().connections, 1);
    EXPECT_EQ(player->departures, 0);
    EXPECT_EQ(player->resets, 0);
  }
  for (int crash = 0; crash < 8; ++crash)
    EXPECT_THAT(events_of(first_spectator + crash), ElementsAre("connected", "5"));
}

INSTANTIATE_TEST_SUITE_P(Seed, Crashes, testing::Range(1, 9));

using LostInputs = GatewayTest;

TEST_F(LostInputs, ResetTheOtherClientsToWhatReallyHappened) {
  // The journal's thread may be quick enough to save the input.
  for (int attempt = 0; attempt < 50; ++attempt) {
    open({.keep = kept(std::to_string(attempt)), .gateways = 2});
    TestClient& witness = join(1);
    Client& victim = join(2, {.gateway = 1}).client;
    const EntityId avatar = victim.avatar();
    const auto notes_seen = [&] { return witness.client.find(avatar).value().get<Score>().value().notes; };
    rehearsal->step(5);
    rehearsal->live().flush();
    witness.client.send(Note{1});
    victim.send(Note{2});
    until([&] { return notes_seen() == 1; });
    rehearsal->kill_gateway(1);
    rehearsal->crash();
    if (rehearsal->world().get<Score>(avatar).value().notes == 1) continue;

    rehearsal->step(200);
    EXPECT_EQ(witness.resets, 1);
    EXPECT_EQ(rehearsal->statistics(0).resets, 1);
    EXPECT_EQ(notes_seen(), 0);
    EXPECT_THAT(witness.echoes, ElementsAre(1));
    EXPECT_THAT(events_of(1), ElementsAre("connected", "1"));
    EXPECT_THAT(events_of(2), ElementsAre("connected", "reconnected"));
    return;
  }
  FAIL() << "no crash has lost an input";
}

}  // namespace
}  // namespace shardless::echo_game
