#include "cluster/membership/observer.hpp"
#include "cluster/simulation/scenario.hpp"
#include "cluster/wire/reduction_tree.hpp"

#include <filesystem>

namespace shardless::simulation {
namespace {

TEST(Recovery, TheWorldGoesOnWithinFiveSecondsOfAnyDeath) {
  SimulatedCluster cluster{{.prints_trace = prints_trace()}};
  start_workers(cluster, 5);
  for (const bool is_coordinator : {false, true, true, false}) {
    cluster.clock.sleep_for(1s);
    cluster.crash(is_coordinator ? *cluster.coordinator() : a_follower(cluster));
    EXPECT_TRUE(cluster.await_all_at_work(5s));
  }
  expect_clean_end(cluster);
}

TEST(Recovery, SurvivesTheDeathOfAWorkerThatPassesOrdersOn) {
  SimulatedCluster cluster{{.pace = 500ms, .prints_trace = prints_trace()}};
  start_workers(cluster, cluster::ReductionTree::branches + 3);
  // Workers are ordered by id, and the first after the coordinator's has those beyond its branches.
  Process* relay = &a_follower(cluster);
  for (Process& process : cluster.processes) {
    if (&process != cluster.coordinator() && process.options.id < relay->options.id) relay = &process;
  }
  cluster.crash(*relay);
  EXPECT_TRUE(cluster.await_all_at_work(5s));
  expect_clean_end(cluster);
}

TEST(Recovery, AWorkerThatLeavesAtAnyMomentOfJoiningIsNoDeath) {
  SimulatedCluster cluster{{.faults = {.delay = 20ms}, .prints_trace = prints_trace()}};
  start_workers(cluster, 2);
  for (Duration stay{}; stay < 200ms; stay += 10ms) {
    Process& visitor = cluster.start();
    // The coordinator claims the epoch that is to include it.
    cluster.await_activity(Activity::term, 20s);
    cluster.clock.sleep_for(stay);
    cluster.drain(visitor);
    EXPECT_TRUE(cluster.await(20s, [&] { return visitor.has_exited; }));
    ASSERT_TRUE(cluster.await_all_at_work(20s));
  }
  EXPECT_THAT(cluster.trace(), testing::Not(HasSubstr("lease ran out")));
  expect_clean_end(cluster);
}

TEST(Recovery, ARequestToStopOutlivesTheCoordinatorAndSavesTheWorld) {
  SimulatedCluster cluster{{.faults = {.loss = 0.05}, .prints_trace = prints_trace()}};
  start_workers(cluster, 3);
  const auto broker = cluster.nats.connect(cluster.clock.add_process("the operator"));
  cluster::Observer observer{*broker, cluster.clock, cluster::NodeOptions{}.world};
  cluster.clock.sleep_for(1s);
  cluster.crash(*cluster.coordinator());
  const std::uint64_t journal_end = cluster.checker.journal_end();
  EXPECT_TRUE(cluster.await(5s, [&] {
    observer.request_stop();
    return !cluster.checker.term().open;
  }));
  EXPECT_TRUE(all_have_ended(cluster));
  for (const Process& process : cluster.processes) {
    if (process.has_crashed) continue;
    EXPECT_EQ(process.outcome.value().summary, std::to_string(journal_end));
  }
  EXPECT_EQ(cluster.final_violation(), std::nullopt);
}

TEST(Recovery, ALongTickIsNoDeathAndNeitherIsAnOutageOfNats) {
  SimulatedCluster cluster{{.prints_trace = prints_trace()}};
  start_workers(cluster, 3);
  const std::uint64_t epoch = cluster.progress().epoch;
  a_follower(cluster).setup.per_entity = 1s;
  cluster.clock.sleep_for(10s);
  a_follower(cluster).setup.per_entity = {};
  ASSERT_TRUE(cluster.await_all_at_work(1min));
  cluster.nats.stop();
  cluster.clock.sleep_for(20s);
  cluster.nats.restart();
  EXPECT_TRUE(cluster.await_all_at_work(2s));
  expect_clean_end(cluster);
  EXPECT_EQ(cluster.progress().epoch, epoch);
}

TEST(Recovery, TheOthersGoOnWithoutAProcessThatIsHeardButHearsNothing) {
  for (const bool is_coordinator : {false, true}) {
    SimulatedCluster cluster{{.prints_trace = prints_trace()}};
    start_workers(cluster, 3);
    const Process& deaf = is_coordinator ? *cluster.coordinator() : a_follower(cluster);
    cluster.nats.deafen(*deaf.clock);
    EXPECT_TRUE(cluster.await(8s, [&] { return cluster.progress().workers == 2; }));
    cluster.nats.heal(*deaf.clock);
    EXPECT_TRUE(cluster.await_all_at_work(5s));
    expect_clean_end(cluster);
  }
}

TEST(Recovery, AWorkerThatIsPausedPastItsLeaseJoinsAgain) {
  SimulatedCluster cluster{{.prints_trace = prints_trace()}};
  start_workers(cluster, 3);
  const Process& paused = a_follower(cluster);
  paused.clock->pause();
  EXPECT_TRUE(cluster.await(5s, [&] { return cluster.progress().workers == 2; }));
  paused.clock->resume();
  EXPECT_TRUE(cluster.await_all_at_work(5s));
  expect_clean_end(cluster);
}

TEST(Recovery, ADeathBeforeTheFirstTickLeavesNobodyWaitingForTheExpectedWorkers) {
  SimulatedCluster cluster{
      {.faults = {.delay = 20ms}, .expected_workers = 3, .prints_trace = prints_trace()}};
  for (int count = 0; count < 3; ++count) cluster.start();
  ASSERT_TRUE(cluster.await(5s, [&] { return a_follower(cluster).epoch != 0; }));
  cluster.crash(a_follower(cluster));
  ASSERT_EQ(cluster.progress().tick, 0);
  EXPECT_TRUE(cluster.await_all_at_work(10s));
  expect_clean_end(cluster);
}

TEST(Recovery, TheExpectedWorkersAreAwaitedAfterACleanEndButNotAfterAllHaveDied) {
  SimulatedCluster cluster{{.expected_workers = 2, .prints_trace = prints_trace()}};
  start_workers(cluster, 2);
  for (Process& process : cluster.processes) cluster.crash(process);
  start_workers(cluster, 1);
  expect_clean_end(cluster);

  const Process& early = cluster.start();
  cluster.clock.sleep_for(20s);
  EXPECT_EQ(early.epoch, 0);
  cluster.end_after(20);
  start_workers(cluster, 1);
  expect_clean_end(cluster);
}

TEST(Recovery, AMismatchedWorkerWithAShortLeaseDoesNotTakeTheCoordinatorForDead) {
  SimulatedCluster cluster{{.prints_trace = prints_trace()}};
  start_workers(cluster, 2, {.flags = {{"--lease", "20"}}, .lease = 20s});
  const std::uint64_t epoch = cluster.checker.term().epoch;
  const Process& mismatched = cluster.start({.flags = {{"--lease", "0.1"}}, .lease = 100ms});
  EXPECT_TRUE(cluster.await(20s, [&] { return mismatched.has_exited; }));
  EXPECT_THAT(mismatched.error, HasSubstr(R"(--lease is "0.1" here and "20" in the cluster)"));
  EXPECT_EQ(cluster.checker.term().epoch, epoch);
  expect_clean_end(cluster);
}

TEST(Recovery, TransientFailuresNeverAddUpToAnOutage) {
  SimulatedCluster cluster{
      {.faults = {.failure_before = 0.2, .time_out = 50ms}, .prints_trace = prints_trace()}};
  start_workers(cluster, 1, {.max_outage = 5s});
  cluster.clock.sleep_for(20s);
  EXPECT_EQ(cluster.processes.front().error, "");
  expect_clean_end(cluster);
}

TEST(Recovery, AllGiveUpOnceNatsHasBeenGoneForTheLongestOutage) {
  SimulatedCluster cluster{{.prints_trace = prints_trace()}};
  start_workers(cluster, 3, {.max_outage = 5s});
  cluster.nats.stop();
  cluster.clock.sleep_for(4s);
  EXPECT_TRUE(std::ranges::all_of(cluster.processes, &Process::is_running));
  ASSERT_TRUE(all_have_ended(cluster));
  for (const Process& process : cluster.processes)
    EXPECT_THAT(process.error, HasSubstr("gave up after 5 s without NATS"));
  cluster.nats.restart();
  start_workers(cluster, 1);
  expect_clean_end(cluster);
}

TEST(Recovery, AWorkerThatCannotStoreItsPartGivesUpWithoutEndingTheRun) {
  ClusterSetup setup{.prints_trace = prints_trace()};
  setup.live.keep.recovery_seconds = 0.01;
  SimulatedCluster cluster{setup};
  start_workers(cluster, 2);
  Process& short_lived = cluster.start({.max_outage = 3s});
  ASSERT_TRUE(cluster.await_all_at_work(5s));
  cluster.nats.withhold_streams(*short_lived.clock);
  EXPECT_TRUE(cluster.await(10s, [&] { return short_lived.has_exited; }));
  EXPECT_THAT(short_lived.error, HasSubstr("gave up after 3 s"));
  EXPECT_TRUE(cluster.await_all_at_work(5s));
  expect_clean_end(cluster);
}

TEST(Recovery, ACoordinatorThatWakesUpLateInItsReplayLeavesNoBackupBehind) {
  SimulatedCluster cluster{{.prints_trace = prints_trace()}};
  start_workers(cluster, 1);
  cluster.clock.sleep_for(1s);
  cluster.crash(*cluster.coordinator());
  Process& paused = cluster.start();
  cluster.on_visit = [&](Process& process, const Visit& visit) {
    if (&process == &paused && visit.tick == cluster.checker.journal_end()) paused.clock->pause();
  };
  cluster.clock.sleep_for(5s);
  cluster.on_visit = nullptr;
  cluster.start();
  ASSERT_TRUE(cluster.await(10s, [&] { return cluster.progress().epoch == 3; }));
  cluster.clock.sleep_for(1s);
  paused.clock->resume();
  EXPECT_TRUE(cluster.await_all_at_work(5s));
  expect_clean_end(cluster);
  EXPECT_FALSE(std::filesystem::remove("simulated.backup-1"));
}

}  // namespace
}  // namespace shardless::simulation
