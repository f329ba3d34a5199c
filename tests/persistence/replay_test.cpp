#include "persistence/support.hpp"

namespace shardless::test {
namespace {

using Replaying = WithWorldFile;

TEST_F(Replaying, ItOpensAtAnyRetainedTickAndLeavesTheFileAlone) {
  stop_at(4);
  leave_a_log_at(9);
  const std::string before = folder.read("world.db") + folder.read("world.db-wal");
  for (std::uint64_t tick = 0; tick <= 9; ++tick) {
    const Replay replay{town(), file, {.run = four_workers, .from = tick, .build = "first"}};
    EXPECT_EQ(replay.world().state_hash(), unbroken_hash(tick));
  }
  EXPECT_THAT(error_from<InputError>([&] { Replay(town(), file, {.from = 10, .build = "first"}); }),
              HasSubstr("it ends at tick 9"));
  EXPECT_TRUE(folder.read("world.db") + folder.read("world.db-wal") == before);
}

TEST_F(Replaying, ItRunsBesideTheLiveWorldEvenOnceItsTicksArePruned) {
  options.keep.snapshots = 1;
  options.keep.hours = 0;
  options.keep.hash_every = 2;
  LiveWorld live{town(), options};
  play_to(6, live);
  live.flush();
  Replay replay{town(), file, {.run = four_cells, .build = "first"}};
  for (std::uint64_t tick = 1; tick <= 6; ++tick) {
    play_to(6 + tick, live);
    live.snapshot();
    replay.step();
    EXPECT_EQ(replay.world().state_hash(), unbroken_hash(tick));
  }
  EXPECT_EQ(replay.hashes_verified(), 4U);
  live.close();
  EXPECT_THAT(snapshot_ticks(), ElementsAre(12));
}

TEST_F(Replaying, ItWarnsOfARecordedFieldThatGaveNoRow) {
  stop_at(2);
  std::string warning;
  Replay replay{town(),
                file,
                {.record = {.file = folder.path("out.csv"), .fields = {"Red"}},
                 .build = "first",
                 .warn = [&](std::string_view text) { warning = text; }}};
  replay.step(2);
  replay.close();
  EXPECT_THAT(warning, HasSubstr("Red"));
}

TEST_F(Replaying, ItStopsAtTheFirstRecordedHashThatTheWorldDoesNotHave) {
  int outside = 0;
  const Game game = town().background("cheat", [&](Score& score, const Time& time) {
    if (time.tick == 5) score.value += outside;
  });
  const auto failure = [&](std::uint64_t hash_every) {
    std::filesystem::remove(file);
    options.keep.hash_every = hash_every;
    outside = 0;
    LiveWorld live{game, options};
    live.step(9);
    live.close();
    outside = 1;
    return error_from<Error>([&] { Replay(game, file, {.build = "first"}).step(9); });
  };
  EXPECT_THAT(failure(2), HasSubstr("at tick 6, but"));
  EXPECT_THAT(failure(0), HasSubstr("at tick 9, but"));
}

}  // namespace
}  // namespace shardless::test
