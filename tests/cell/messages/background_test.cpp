// Globals, tallies and the end of a run.

#include "cell/support.hpp"

namespace shardless::test {
namespace {

Game one_in_each_quarter() {
  Game game{square};
  game.component<Log>().component<Count>().on_start([](Start start) {
    int number = 0;
    for (const Position place : {Position{1, 1}, Position{1, 900}, Position{900, 1}, Position{900, 900}})
      start.spawn(place, Log{}, Count{number++});
  });
  return game;
}

TEST(Globals, EveryCellReadsWhatTheBackgroundWorkerLeftInTheTickBefore) {
  Game game = one_in_each_quarter();
  game.global(Score{1}).on_start([](Score& score) { score.value += 4; });
  game.background("double", [](Score& score) { score.value *= 2; });
  game.background("add one", [](Score& score) { ++score.value; });
  game.system("read", [](Query<Log> all, const Score& score) {
    for (auto [entity, log] : all) log.values.push_back(score.value);
  });
  on_each_layout([&](RunOptions options) {
    const World world = after(3, game, options);
    for (const EntityId id : world.entities()) EXPECT_THAT(log_of(world, id), ElementsAre(5, 11, 23));
    EXPECT_EQ(world.global<Score>().value, 47);
  });
}

TEST(Globals, OneThatOnlyTheStartWritesReachesEverySingleton) {
  Game game = one_in_each_quarter();
  game.global<Score>().singleton<Note>().on_start([](Score& score) { score.value = 6; });
  game.system("derive", [](Note& note, const Score& score) { note.value = 7 * score.value; });
  game.system("read", [](Query<Count> all, const Note& note) {
    for (auto [entity, count] : all) count.value = note.value;
  });
  on_each_layout([&](RunOptions options) {
    EXPECT_THAT(values_of<Count>(after(1, game, options)), ElementsAre(42, 42, 42, 42));
  });
}

TEST(Globals, TheyArePartOfTheState) {
  const auto holding = [](int value) { return World{Game{}.global(Score{value}), one_cell}; };
  EXPECT_NE(holding(1).state_hash(), holding(2).state_hash());
  EXPECT_THAT(holding(1).first_difference(holding(2)).value().field, HasSubstr("Score.value"));
}

TEST(Tallies, SumsAreExactAndGroupedByKeyOnEveryLayout) {
  Game game = one_in_each_quarter();
  game.system("add", [](Query<const Count> all, Tally<Red> tally) {
    for (auto [entity, count] : all) {
      tally.add_to(-5, std::array{1e100, 1.0, -1e100, 0.5}.at(count.value));
      tally.add_to(count.value % 2);
    }
  });
  on_each_layout([&](RunOptions options) {
    const auto totals = after(3, game, options).totals<Red>();
    std::vector<std::int64_t> keys;
    for (const auto& [key, total] : totals) keys.push_back(key);
    EXPECT_THAT(keys, ElementsAre(-5, 0, 1));
    EXPECT_THAT(totals[-5], testing::FieldsAre(4, 1.5, -1e100, 1e100));
    EXPECT_THAT(totals[1], testing::FieldsAre(2, 2, 1, 1));
    EXPECT_THAT(totals.all(), testing::FieldsAre(8, 5.5, -1e100, 1e100));
    EXPECT_EQ(totals[-5].mean(), 0.375);
    EXPECT_EQ(totals[9].count, 0U);
  });
}

TEST(Tallies, TheBackgroundWorkerSeesThoseOfTheTickBefore) {
  Game game = one_in_each_quarter();
  game.global<Record>().system("add", [](Query<With<Count>> all, Tally<Red> tally, const Time& time) {
    if (time.tick != 3) all.each([&](Entity) { tally.add(tick_of(time)); });
  });
  game.background("read", [](Totals<Red> totals, Record& seen) {
    seen.values.push_back(static_cast<int>(totals.all().sum));
  });
  on_each_layout([&](RunOptions options) {
    EXPECT_THAT(recorded(after(5, game, options)), ElementsAre(0, 4, 8, 0, 16));
  });
}

TEST(EndOfRun, AnEntityOrTheBackgroundWorkerCanMakeATickTheLast) {
  Game by_entity = one_in_each_quarter();
  by_entity.system("end", [](Query<const Count> all, const Time& time) {
    for (auto [entity, count] : all) {
      if (time.tick == 4 && count.value == 3) entity.end_run();
    }
  });
  Game by_worker = one_in_each_quarter();
  by_worker.background("end", [](Background worker, const Time& time) {
    if (time.tick == 4) worker.end_run();
  });
  for (const Game* game : {&by_entity, &by_worker}) {
    on_each_layout([&](RunOptions options) {
      World world = after(3, *game, options);
      EXPECT_FALSE(world.ended());
      world.step(100);
      EXPECT_TRUE(world.ended());
      EXPECT_EQ(world.tick(), 4U);
    });
  }
}

}  // namespace
}  // namespace shardless::test
