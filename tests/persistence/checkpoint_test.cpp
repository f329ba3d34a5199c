#include <thread>

#include "persistence/checkpointer.hpp"
#include "persistence/support.hpp"
#include "support/polling.hpp"

namespace shardless::test {
namespace {

using Checkpointing = WithWorldFile;

TEST_F(Checkpointing, ACleanStopEndsOnASnapshotInOneFile) {
  stop_at(7);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator{folder.path()}, {}), 1);
  EXPECT_THAT(snapshot_ticks(), ElementsAre(0, 7));
}

TEST_F(Checkpointing, RecoveryReplaysTheInputsOnAnyLayoutWithTheSavedSeed) {
  stop_at(4);
  std::uint64_t tick = 4;
  options.run = four_cells;
  on_each_layout([&](RunOptions layout) {
    leave_a_log_at(tick += 5);
    options.run = layout;
    options.run.seed = 99;
    const LiveWorld live{town(), options};
    EXPECT_TRUE(live.resumed());
    EXPECT_EQ(live.world().options().seed, 1U);
    EXPECT_EQ(live.world().state_hash(), unbroken_hash(tick));
  });
  EXPECT_THAT(snapshot_ticks(), ElementsAre(0, 4));
}

TEST_F(Checkpointing, ATickBecomesDurableWithoutAnotherStep) {
  LiveWorld live{town(), options};
  play_to(2, live);
  EXPECT_TRUE(support::eventually([&] { return live.durable_tick() >= 2; }));
  EXPECT_EQ(Replay(town(), file, {.build = "first"}).last_tick(), 2U);
}

TEST_F(Checkpointing, AnEntityThatWasSetAsideIsSetAsideAgainEvenIfFaultsNowStopTheWorld) {
  options.run.on_fault = OnFault::set_aside;
  std::optional<LiveWorld> live{std::in_place, town(), options};
  const WorldInput bad{.bytes = edit::spawn(Position{1, 1}, Count{}, Red{})};
  live->submit(bad);
  live->step(4);
  const std::string hash = live->world().state_hash();
  live.reset();
  EXPECT_EQ(Replay(town(), file, {.from = 4, .build = "first"}).world().state_hash(), hash);

  options.run = four_workers;
  live.emplace(town(), options);
  EXPECT_EQ(live->world().state_hash(), hash);
  EXPECT_EQ(ids_of<SetAside>(live->world()).size(), 1U);
  live->submit(bad);
  EXPECT_THAT(error_from<Error>([&] { live->step(2); }), HasSubstr("wander"));
  live->close();
  EXPECT_EQ(LiveWorld(town(), options).world().tick(), 5U);
}

TEST_F(Checkpointing, ASubscriberThatThrowsCostsItsTickAndNoMore) {
  LiveWorld live{town(), options};
  play_to(3, live);
  live.subscribe({}, [](const auto&) { throw Error{"no screen"}; });
  EXPECT_THROW(live.step(), Error);
  EXPECT_THAT(error_from<UsageError>([&] { live.snapshot(); }), HasSubstr("did not finish"));
  live.close();
  EXPECT_EQ(live.durable_tick(), 3U);
  EXPECT_EQ(LiveWorld(town(), options).world().state_hash(), unbroken_hash(3));
}

TEST_F(Checkpointing, AnotherBuildRefusesTheJournalUnlessToldToDiscardIt) {
  stop_at(4);
  leave_a_log_at(9);
  options.keep.build = "second";
  EXPECT_THAT(refusal(), AllOf(HasSubstr("after 4 were run by build first"), HasSubstr("--discard-journal")));
  options.keep.discard_journal = true;
  EXPECT_EQ(LiveWorld(town(), options).world().state_hash(), unbroken_hash(4));
  EXPECT_EQ(Replay(town(), file + ".backup-1", {.from = 9, .build = "first"}).world().state_hash(),
            unbroken_hash(9));
  crash_at(6);
  EXPECT_EQ(LiveWorld(town(), options).world().state_hash(), unbroken_hash(6));
}

Game patched_town() {
  return town().system("tax", [](Query<Count> all) {
    for (auto [entity, count] : all) count.value = -1;
  });
}

TEST_F(Checkpointing, OtherSystemsMakeAnotherBuildOfTheSameCode) {
  crash_at(3);
  EXPECT_THAT(refusal(patched_town()), HasSubstr("were run by build"));
}

TEST_F(Checkpointing, APatchIsAStopAndAResumeAndEachBuildReplaysItsOwnTicks) {
  stop_at(5);
  options.keep.build = "second";
  std::optional<LiveWorld> live{std::in_place, patched_town(), options};
  EXPECT_EQ(live->world().state_hash(), unbroken_hash(5));
  live->step(3);
  EXPECT_THAT(values_of<Count>(live->world()), Each(-1));
  const std::string hash = live->world().state_hash();
  live.reset();
  EXPECT_EQ(LiveWorld(patched_town(), options).world().state_hash(), hash);

  Replay after{patched_town(), file, {.build = "second"}};
  EXPECT_EQ(after.world().tick(), 5U);
  after.step(100);
  EXPECT_EQ(after.world().state_hash(), hash);
  Replay before{town(), file, {.from = 0, .build = "first"}};
  before.step(100);
  EXPECT_EQ(before.world().state_hash(), unbroken_hash(5));
  EXPECT_THAT(error_from<InputError>([&] { Replay(town(), file, {.from = 6, .build = "first"}); }),
              HasSubstr("after 5 were run by build second"));
}

TEST_F(Checkpointing, ResumingBeforeATickDropsItAndAllLaterOnesAfterACopy) {
  stop_at(4);
  stop_at(12);
  options.keep.resume_before = 8;
  std::optional<LiveWorld> live{std::in_place, town(), options};
  EXPECT_EQ(live->world().state_hash(), unbroken_hash(7));
  live->step(2);
  const std::string hash = live->world().state_hash();
  live.reset();
  EXPECT_NE(hash, unbroken_hash(9));
  EXPECT_THAT(snapshot_ticks(), ElementsAre(0, 4));

  options.keep.resume_before = 0;
  EXPECT_THAT(refusal(), HasSubstr("it starts at tick 0"));
  options.keep.resume_before.reset();
  EXPECT_EQ(LiveWorld(town(), options).world().state_hash(), hash);
  options.keep.file = file + ".backup-1";
  EXPECT_EQ(LiveWorld(town(), options).world().state_hash(), unbroken_hash(12));
}

TEST_F(Checkpointing, ResumingBeforeATickOfAWorldThatIsNotThereMakesNoFile) {
  options.keep.resume_before = 8;
  EXPECT_THAT(refusal(), HasSubstr("no such file"));
}

TEST_F(Checkpointing, OnlyTheNewestSnapshotsAndTheJournalAfterThemStay) {
  options.keep.snapshots = 2;
  options.keep.hours = 0;
  for (const int tick : {3, 6, 9}) stop_at(tick);
  EXPECT_THAT(snapshot_ticks(), ElementsAre(6, 9));
  EXPECT_EQ(persistence::open_sqlite(file, persistence::OpenMode::read)->journal_after(0).front().first_tick,
            7U);
  EXPECT_EQ(Replay(town(), file, {.from = 7, .build = "first"}).world().state_hash(), unbroken_hash(7));
  EXPECT_THAT(error_from<InputError>([&] { Replay(town(), file, {.from = 5, .build = "first"}); }),
              HasSubstr("no longer has tick 5; it starts at tick 6"));
}

TEST_F(Checkpointing, SnapshotsAreNoFurtherApartThanAReplayMayTake) {
  options.keep.recovery_seconds = 0.02;
  options.keep.snapshots = 100;
  // A slow machine only brings them closer together.
  const auto dawdle = [](Background) { std::this_thread::sleep_for(std::chrono::milliseconds{4}); };
  LiveWorld live{town().background("dawdle", dawdle), options};
  for (std::uint64_t tick = 1; tick <= 25; ++tick) {
    live.step();
    EXPECT_LE(tick - snapshot_ticks().back(), 5U);
  }
}

TEST_F(Checkpointing, AnUnfinishedSnapshotIsInvisibleAndMakesWayForTheNext) {
  stop_at(5);
  tamper("DELETE FROM snapshots WHERE id = 2");
  EXPECT_THAT(snapshot_ticks(), ElementsAre(0));
  stop_at(8);
  EXPECT_THAT(snapshot_ticks(), ElementsAre(0, 8));
  EXPECT_EQ(LiveWorld(town(), options).world().state_hash(), unbroken_hash(8));
}

}  // namespace
}  // namespace shardless::test
