#include "persistence/storage/history.hpp"
#include "persistence/storage/seal.hpp"
#include "persistence/support.hpp"

#include <absl/strings/escaping.h>

namespace shardless::test {
namespace {

class Recovering : public WithWorldFile {
 protected:
  Recovering() {
    options.log = [this](std::string_view line) { log += std::string{line} + "\n"; };
  }

  std::string resumed_hash() const { return LiveWorld(town(), options).world().state_hash(); }
  std::string replay_error(const std::map<std::string, std::string>& flags) const {
    return error_from<InputError>([&] { Replay(town(), file, {.build = "first", .flags = flags}); });
  }
  std::vector<persistence::Snapshot> snapshots() const {
    return persistence::list_snapshots(*persistence::open_sqlite(file, persistence::OpenMode::read));
  }

  std::string log;
};

TEST_F(Recovering, AJournalIsRefusedByTheNameAndStoredValueOfAFlagThatDiffers) {
  options.keep.flags = {{"--step", "0.005"}, {"--cutoff", "2.5"}};
  crash_at(5);
  options.keep.flags["--step"] = "0.001";
  const auto names_it = AllOf(HasSubstr("--step was 0.005 and is now 0.001"), Not(HasSubstr("--cutoff")),
                              Not(HasSubstr("by build")));
  EXPECT_THAT(refusal(), names_it);
  EXPECT_THAT(replay_error(options.keep.flags), names_it);
}

TEST_F(Recovering, AJournalIsRefusedByTheNameOfAnOptionThatDiffers) {
  crash_at(5);
  const auto changed = [&](const std::function<void(Game&)>& change) {
    Game game = town();
    change(game);
    return refusal(game);
  };
  EXPECT_THAT(changed([](Game& game) { game.definition().world.reach = 9; }),
              HasSubstr("WorldOptions::reach was"));
  EXPECT_THAT(changed([](Game& game) { game.definition().world.split_height = false; }),
              HasSubstr("split_height"));
  EXPECT_THAT(changed([](Game& game) { game.message<Gift>({.inbox_limit = 1}); }),
              HasSubstr("the inbox_limit of Gift was not set and is now 1"));
  EXPECT_THAT(changed([](Game& game) { game.component<Count>({.reach = 3}); }),
              HasSubstr("the reach of Count"));
}

TEST_F(Recovering, AfterACleanStopAnotherFlagIsNamedAndHoldsFromThere) {
  options.keep.flags = {{"--step", "1"}};
  stop_at(5);
  options.keep.flags = {{"--step", "2"}};
  crash_at(8);
  EXPECT_THAT(log, HasSubstr("--step was 1 and is now 2; that holds from tick 6 on"));
  EXPECT_EQ(resumed_hash(), unbroken_hash(8));
  EXPECT_EQ(Replay(town(), file, {.build = "first", .flags = options.keep.flags}).world().tick(), 5U);
  EXPECT_THAT(replay_error({{"--step", "1"}}), HasSubstr("--step was 2"));
}

TEST_F(Recovering, AnotherTickRateNeedsTheOperatorsConsentOnce) {
  stop_at(5);
  Game faster = town();
  faster.definition().world.tick_hz = 60;
  EXPECT_THAT(refusal(faster), AllOf(HasSubstr("tick_hz was 20"), HasSubstr("--allow-changed-options")));
  options.keep.allow_changed_options = true;
  LiveWorld{faster, options}.close();
  options.keep.allow_changed_options = false;
  EXPECT_EQ(LiveWorld(faster, options).world().tick(), 5U);
}

TEST_F(Recovering, ARecordedHashThatTheWorldDoesNotHaveIsRefusedWithTheLastTickThatAgreed) {
  int outside = 0;
  const Game game = town().background("cheat", [&](Score& score, const Time& time) {
    if (time.tick == 5) score.value += outside;
  });
  options.keep.hash_every = 2;
  LiveWorld{game, options}.step(9);
  outside = 1;
  EXPECT_THAT(refusal(game), AllOf(HasSubstr("at tick 6, but"), HasSubstr("--resume-before 5 ")));
  options.keep.resume_before = 5;
  EXPECT_EQ(LiveWorld(game, options).world().tick(), 4U);
}

TEST_F(Recovering, ADamagedSnapshotIsPassedOverAndThenReplaced) {
  stop_at(3);
  stop_at(6);
  crash_at(8);
  const std::string whole = folder.read("world.db");
  for (const char* damage : {"UPDATE snapshots SET manifest = x'00' WHERE id = 1",
                             "UPDATE snapshots SET manifest = x'00' WHERE id = 3",
                             "UPDATE blocks SET data = substr(data, 2) WHERE snapshot = 3",
                             "DELETE FROM blocks WHERE snapshot > 1 AND number = 1"}) {
    SCOPED_TRACE(damage);
    folder.write("world.db", whole);
    tamper(damage);
    log.clear();
    EXPECT_EQ(Replay(town(), file, {.from = 8, .build = "first"}).world().state_hash(), unbroken_hash(8));
    stop_at(10);
    EXPECT_THAT(log, HasSubstr("the world is whole without it"));
    EXPECT_EQ(resumed_hash(), unbroken_hash(10));
    const auto kept = persistence::open_sqlite(file, persistence::OpenMode::read);
    EXPECT_EQ(kept->snapshots().size(), snapshots().size());
    for (const auto& snapshot : snapshots())
      EXPECT_EQ(persistence::find_damage(*kept, snapshot), std::nullopt);
  }
}

TEST_F(Recovering, ADamagedSnapshotIsRefusedIfNothingGivesTheSameWorld) {
  stop_at(3);
  stop_at(6);
  const std::string whole = folder.read("world.db");
  const auto refusal_after = [&](const std::vector<std::string>& damages) {
    folder.write("world.db", whole);
    for (const std::string& damage : damages) tamper(damage);
    return refusal();
  };
  const std::string newest = "DELETE FROM blocks WHERE snapshot = 3";
  EXPECT_THAT(refusal_after({newest, "DELETE FROM journal WHERE last_tick > 3"}),
              AllOf(HasSubstr("the snapshot of tick 6"), HasSubstr("lacks ticks 4 to 6")));
  EXPECT_THAT(refusal_after({"DELETE FROM blocks"}), HasSubstr("no earlier snapshot"));
  EXPECT_THAT(refusal_after({"UPDATE snapshots SET manifest = x'00'", "DELETE FROM journal"}),
              HasSubstr("damaged"));
  options.keep.build = "second";
  EXPECT_THAT(refusal_after({newest}),
              AllOf(HasSubstr("the snapshot of tick 6"), HasSubstr("by build first")));
}

TEST_F(Recovering, ASnapshotOfANewerVersionIsNotTakenForADamagedOne) {
  stop_at(3);
  const Bytes newer = persistence::seal(encode(std::uint8_t{100}), 0);
  const std::string digits =
      absl::BytesToHexString({reinterpret_cast<const char*>(newer.data()), newer.size()});
  tamper("UPDATE snapshots SET manifest = x'" + digits + "' WHERE id = 2");
  EXPECT_THAT(refusal(), HasSubstr("use a newer build"));
}

TEST_F(Recovering, ResumingBeforeATickActsOnceHoweverTheWorldIsRestarted) {
  stop_at(12);
  options.keep.resume_before = 8;
  crash_at(10);
  options.keep.snapshots = 1;
  options.keep.hours = 0;
  for (std::uint64_t tick = 10; tick < 13; ++tick) {
    EXPECT_EQ(LiveWorld(town(), options).world().tick(), tick);
    stop_at(tick + 1);
  }
  EXPECT_THAT(log, HasSubstr("--resume-before 8 has acted on this world before"));
  options.keep.resume_before = 20;
  crash_at(25);
  for (const std::uint64_t tick : {8, 20}) {
    options.keep.resume_before = tick;
    EXPECT_EQ(resumed_hash(), unbroken_hash(25));
  }
  EXPECT_FALSE(folder.has("world.db.backup-2"));
}

TEST_F(Recovering, EachWorldHasASecretOfItsOwnForItsKeysAndKeepsIt) {
  stop_at(3);
  options.keep.build = "second";
  stop_at(5);
  const auto own = snapshots().front().manifest.call_keys;
  ASSERT_TRUE(own.has_value());
  EXPECT_EQ(snapshots().back().manifest.call_keys, own);

  std::filesystem::remove(file);
  stop_at(1);
  EXPECT_NE(snapshots().back().manifest.call_keys, own);
}

}  // namespace
}  // namespace shardless::test
