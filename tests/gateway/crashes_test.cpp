// What clients notice of a world that crashes and recovers.

#include "gateway/stage.hpp"

namespace shardless::parlour {
namespace {

class Crashes : public Stage, public testing::WithParamInterface<int> {};

TEST_P(Crashes, AreOnlyAPauseInWhichNoReliableMessageIsLostOrDoubled) {
  const auto seed = static_cast<std::uint64_t>(GetParam());
  Random random{seed};
  open({.run = {.cells = 4, .workers = 2, .shuffle = seed},
        .keep = kept(),
        .network = {.delay_ms = 40, .jitter_ms = 30, .loss = 0.1, .duplication = 0.1},
        .seed = seed,
        .gateways = 2});
  std::map<std::uint64_t, Guest*> guests;
  for (const std::uint64_t user : {18, 19, 20, 21}) guests[user] = &join(user, {.gateway = user % 2});
  std::map<std::uint64_t, std::uint32_t> sent;
  std::uint64_t latest = 0;
  for (int crash = 0; crash < 8; ++crash) {
    // It may come before the last one has been made up for.
    while (random.chance(0.93)) {
      for (const auto& [user, guest] : guests) {
        if (random.chance(0.5)) continue;
        guest->client.send(Wish{Wish::tell_viewers, sent[user]});
        guest->client.send(Note{sent[user]++});
      }
      random.chance(0.1) ? stage->idle(3) : stage->step();
      if (random.chance(0.04)) stage->live().snapshot();
      if (random.chance(0.04)) stage->live().flush();
      EXPECT_LE(std::exchange(latest, guests[18]->client.tick()), guests[18]->client.tick());
    }
    arrive(first_spectator + crash, {.gateway = static_cast<std::size_t>(crash)}).client.send(Note{5});
    stage->crash();
  }
  stage->step(300);

  for (const auto& [user, guest] : guests) {
    SCOPED_TRACE(user);
    Texts events{"connected"};
    for (const std::uint32_t number : count_to(sent[user])) events.push_back(std::to_string(number));
    EXPECT_EQ(diary(user), events);
    EXPECT_EQ(guest->echoes, count_to(sent[user]));
    for (const std::uint64_t near : {19, 20}) {
      EXPECT_EQ(guest->news[near], count_to(sent[near]));
      EXPECT_EQ(guest->client.find(guests[near]->client.avatar()).value().get<Score>().value().notes,
                sent[near]);
    }
    EXPECT_EQ(guest->client.statistics().connections, 1);
    EXPECT_EQ(guest->departures, 0);
    EXPECT_EQ(guest->resets, 0);
  }
  for (int crash = 0; crash < 8; ++crash)
    EXPECT_THAT(diary(first_spectator + crash), ElementsAre("connected", "5"));
}

INSTANTIATE_TEST_SUITE_P(Seed, Crashes, testing::Range(1, 9));

using LostInputs = Stage;

TEST_F(LostInputs, ResetTheOtherClientsToWhatReallyHappened) {
  // The journal's thread may be quick enough to save the input.
  for (int attempt = 0; attempt < 50; ++attempt) {
    open({.keep = kept(std::to_string(attempt)), .gateways = 2});
    Guest& witness = join(1);
    Client& victim = join(2, {.gateway = 1}).client;
    const EntityId avatar = victim.avatar();
    const auto notes_seen = [&] { return witness.client.find(avatar).value().get<Score>().value().notes; };
    stage->step(5);
    stage->live().flush();
    witness.client.send(Note{1});
    victim.send(Note{2});
    until([&] { return notes_seen() == 1; });
    stage->kill_gateway(1);
    stage->crash();
    if (stage->world().get<Score>(avatar).value().notes == 1) continue;

    stage->step(200);
    EXPECT_EQ(witness.resets, 1);
    EXPECT_EQ(stage->statistics(0).resets, 1);
    EXPECT_EQ(notes_seen(), 0);
    EXPECT_THAT(witness.echoes, ElementsAre(1));
    EXPECT_THAT(diary(1), ElementsAre("connected", "1"));
    EXPECT_THAT(diary(2), ElementsAre("connected", "reconnected"));
    return;
  }
  FAIL() << "no crash has lost an input";
}

}  // namespace
}  // namespace shardless::parlour
