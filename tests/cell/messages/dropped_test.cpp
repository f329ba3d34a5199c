// What nothing reads is counted.

#include "cell/serving.hpp"

namespace shardless::test {
namespace {

using testing::Pair;

TEST(Inboxes, HaveNoLimitUnlessTheGameSetsOne) {
  Game game{square};
  game.component<Link>().on_start([](Start start) {
    const EntityId bank = start.spawn(Position{1, 1}, Count{});
    for (int index = 0; index < 3000; ++index) start.spawn(place_of(index), Link{bank});
  });
  game.system("pay", [](Query<const Link> payers, const Time& time) {
    if (time.tick == 1) payers.each([](Entity payer, const Link& link) { payer.send(link.to, Note{1}); });
  });
  game.system("bank", [](Inbox<Note, Count> coins) {
    for (auto [coin, bank, count] : coins) count.value += coin->value;
  });
  EXPECT_EQ(only<Count>(after(2, game, four_workers)).value, 3000);

  Served limited{game.message<Note>({.inbox_limit = 10}), four_workers};
  limited.world.step(3);
  EXPECT_EQ(only<Count>(limited.world).value, 10);
  EXPECT_THAT(limited.dropped, ElementsAre(Pair("Note", 2990)));
}

TEST(DroppedMessages, AreCountedOnceOnEveryLayoutWhereverTheyWereSent) {
  Game game{square};
  game.component<Red>().system<listen>().on_start([](Start start) {
    const EntityId deaf = start.spawn(Position{5, 5}, Red{});
    const EntityId far = start.spawn(Position{900, 900}, Log{}, Avatar{{1}}, Subscriptions{{Topic{"club"}}});
    start.spawn(Position{520, 520}, Log{});
    for (const Destination& to :
         {Destination{far}, {UserId{1}}, {Topic{"club"}}, {Sphere{{512, 512}, 50}}, {Sphere{{0, 0}, 2000}}})
      start.send(to, Note{});
    for (const Destination& to : {Destination{deaf},
                                  {EntityId{7}},
                                  {UserId{2}},
                                  {Topic{"empty"}},
                                  {Sphere{{512, 512}, 5}},
                                  {NearestCell{}},
                                  {background_worker}})
      start.send(to, Note{});
  });
  game.system("push", [](Query<Red> all, Events<Score> events) {
    all.each([&](Entity entity) { events.push(entity, {}); });
  });
  game.system("drain", [](Drain<Score, Log>) {});
  on_each_layout([&](RunOptions options) {
    Served served{game, options};
    served.send(3, UserId{1}, Note{});
    served.send(3, UserId{3}, Note{});
    served.send(3, EntityId{7}, Note{});
    served.world.step(3);
    EXPECT_THAT(served.dropped, ElementsAre(Pair("Note", 9), Pair("Score", 3)));
  });
}

TEST(DroppedMessages, AreNotThoseOfATypeThatNeedsNoReader) {
  Game game{square};
  game.message<Note>({.needs_reader = false}).system<listen>().on_start([](Start start) {
    start.send(EntityId{7}, Note{});
    start.send(Sphere{{}, 5}, Note{});
  });
  Served served{game, four_workers};
  served.world.step(2);
  EXPECT_THAT(served.dropped, IsEmpty());
}

TEST(DroppedMessages, AreNotThoseThatTheBackgroundWorkerGets) {
  Game game = listening();
  game.on_start([](Start start) {
    start.send(EntityId{7}, Note{1});
    start.send(Topic{"empty"}, Note{2});
  });
  Served served{game, four_workers};
  served.world.step(3);
  EXPECT_THAT(recorded(served.world), ElementsAre(2001, 2002));
  EXPECT_THAT(served.dropped, IsEmpty());
}

}  // namespace
}  // namespace shardless::test
