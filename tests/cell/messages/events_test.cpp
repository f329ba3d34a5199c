#include "cell/support.hpp"

namespace shardless::test {
namespace {

TEST(Events, SeveralSystemsFillAQueueThatOneDrainsInTheSameTickWhereverItWasAdded) {
  const auto pushing = [](int first) {
    return [first](Query<const Count> all, Events<Note> notes) {
      all.parallel_each([&](Entity entity, const Count& count) {
        for (int event = 0; event < count.value; ++event) notes.push(entity, {first + event});
      });
    };
  };
  Game game{square};
  game.on_start([](Start start) {
    for (int entity = 0; entity < 300; ++entity)
      start.spawn(Position{3.0 * entity, 600}, Count{entity % 3}, Log{});
    start.spawn(Position{1, 1}, Count{2});
  });
  game.system("hurt", pushing(10)).system("drain", [](Drain<Note, Log> notes) {
    for (auto [note, entity, log] : notes) log.values.push_back(note.value);
  });
  game.system("heal", pushing(20));
  on_each_layout([&](RunOptions options) {
    const std::vector<std::vector<int>> expected{{}, {10, 20, 10, 20}, {10, 11, 20, 21, 10, 11, 20, 21}};
    after(2, game, options).each<const Count, const Log>([&](EntityId, const Count& count, const Log& log) {
      EXPECT_EQ(log.values, expected.at(count.value));
    });
  });
}

TEST(Events, ALoopOverEntitiesCanAskForEachOnesMessagesAndEvents) {
  Game game{square};
  game.on_start([](Start start) {
    start.spawn(Position{1, 1}, Count{});
    const EntityId hit = start.spawn(Position{2, 2}, Count{});
    for (const int damage : {3, 4}) start.send(hit, Note{damage});
  });
  game.system("hit", [](Query<With<Count>> all, Inbox<Note, With<Count>> hits, Events<Score> changes) {
    for (auto [entity] : all) {
      for (const auto hit : hits.of(entity)) changes.push(entity, {hit->value});
    }
  });
  game.system("apply", [](Query<Count> all, Drain<Score> changes) {
    for (auto [entity, count] : all) {
      count.value += 100;
      for (const Score& change : changes.of(entity)) count.value -= change.value;
    }
  });
  EXPECT_THAT(values_of<Count>(after(1, game)), ElementsAre(93, 100));
}

}  // namespace
}  // namespace shardless::test
