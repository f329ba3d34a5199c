#include "cluster/coordinator/autoscaling.hpp"
#include "cluster/coordinator/worker_demand.hpp"
#include "cluster/membership/observer.hpp"
#include "cluster/simulation/cluster.hpp"
#include "cluster/wire/reduction_tree.hpp"

#include <gmock/gmock.h>

#include <filesystem>

namespace shardless::simulation {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;

bool prints_trace() { return std::getenv("SHARDLESS_TRACE") != nullptr; }

void start_workers(SimulatedCluster& cluster, int count, const ProcessSetup& setup = {}) {
  for (; count > 0; --count) cluster.start(setup);
  ASSERT_TRUE(cluster.await_all_at_work(20s));
}

Process& a_follower(SimulatedCluster& cluster) {
  for (Process& process : cluster.processes) {
    if (process.stays() && &process != cluster.coordinator()) return process;
  }
  throw Error("there is no follower");
}

bool all_have_ended(SimulatedCluster& cluster) {
  return cluster.await(20s, [&] { return std::ranges::none_of(cluster.processes, &Process::is_running); });
}

void expect_clean_end(SimulatedCluster& cluster) {
  cluster.end_after(5);
  EXPECT_TRUE(all_have_ended(cluster));
  EXPECT_TRUE(cluster.has_finished());
  EXPECT_EQ(cluster.final_violation(), std::nullopt);
}

/// Replaces each process that crashes, until the run fails. Returns why it has.
std::string failure_under_a_supervisor(SimulatedCluster& cluster) {
  const auto workers = std::ranges::count_if(cluster.processes, &Process::is_running);
  const auto& failures = cluster.checker.failures();
  cluster.await(1min, [&] {
    if (failures.empty() && std::ranges::count_if(cluster.processes, &Process::is_running) < workers)
      cluster.start();
    return !failures.empty();
  });
  return failures.empty() ? "none" : failures.front().outcome->problem;
}

/// From now on, one entity kills whoever runs it in that layer and tick.
void crash_in_tick(SimulatedCluster& cluster, std::size_t layer, std::uint64_t tick, Duration delay = {}) {
  cluster.on_visit = [=, &cluster, killer = EntityId{}](Process& process, const Visit& visit) mutable {
    if (visit.layer != layer || visit.tick != tick) return;
    if (!killer) killer = visit.entities.front();
    if (std::ranges::count(visit.entities, killer) == 0) return;
    process.clock->sleep_for(delay);
    if (!process.has_crashed) cluster.crash(process);
  };
}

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

TEST(Autoscalers, ShareTheWantedWorkersWhateverEachRunsNow) {
  // Beside one worker of neither, the first may run two, and the second five.
  const auto shares = [](int wanted, int of_first, int of_second, int unheard = 0) {
    cluster::Observer::View view{cluster::Announcement{
        .epoch = 1, .workers = 1 + of_first + of_second + unheard, .workers_wanted = wanted}};
    for (int worker = 0; worker <= of_first + of_second; ++worker) {
      cluster::Presence presence{.id = 1U + worker, .assigned_epoch = 1};
      if (worker > 0)
        presence.autoscaler = worker <= of_first ? cluster::Autoscaler{1, 2} : cluster::Autoscaler{2, 5};
      view.members[std::to_string(worker)].first = presence;
    }
    return std::pair{cluster::autoscaler_share(1, view).value_or(0),
                     cluster::autoscaler_share(2, view).value_or(0)};
  };
  for (const auto& [first, second] : {std::pair{1, 1}, {2, 1}, {1, 5}, {2, 5}}) {
    EXPECT_EQ(shares(1, first, second), std::pair(1, 1));
    EXPECT_EQ(shares(4, first, second), std::pair(2, 1));
    EXPECT_EQ(shares(5, first, second), std::pair(2, 2));
    EXPECT_EQ(shares(7, first, second), std::pair(2, 4));
    EXPECT_EQ(shares(99, first, second), std::pair(2, 5));
  }
  EXPECT_EQ(shares(5, 0, 1), std::pair(0, 4));
  EXPECT_EQ(shares(5, 1, 1, 1), std::pair(0, 0));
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

TEST(SuspectTick, ATickThatKillsAgainStopsTheWorldAndIsNamed) {
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    SCOPED_TRACE(seed);
    SimulatedCluster cluster{{.seed = seed, .prints_trace = prints_trace()}};
    const int workers = 1 + static_cast<int>(seed % 4);
    start_workers(cluster, workers);
    crash_in_tick(cluster, 0, 20);
    EXPECT_THAT(failure_under_a_supervisor(cluster),
                HasSubstr("a worker died in tick 20, and again when that tick was replayed"));
    // When nobody survives, it takes one more death to learn which tick it is.
    EXPECT_EQ(std::ranges::count_if(cluster.processes, &Process::has_crashed), workers == 1 ? 3 : 2);
    EXPECT_TRUE(all_have_ended(cluster));
    EXPECT_LT(cluster.checker.journal_end(), 20);
    EXPECT_EQ(cluster.final_violation(), std::nullopt);
  }
}

TEST(SuspectTick, ALayerThatKillsAfterItsTickWasJournalledStopsTheWorldToo) {
  for (const int workers : {1, 3}) {
    SimulatedCluster cluster{{.pace = 400ms, .prints_trace = prints_trace()}};
    start_workers(cluster, workers);
    crash_in_tick(cluster, 1, 10, 700ms);
    EXPECT_THAT(failure_under_a_supervisor(cluster), HasSubstr("so the world stops"));
  }
}

TEST(SuspectTick, AWorldThatKillsWhoeverReplaysItStops) {
  SimulatedCluster cluster{{.prints_trace = prints_trace()}};
  start_workers(cluster, 1);
  ASSERT_TRUE(cluster.await(5s, [&] { return cluster.checker.journal_end() > 10; }));
  crash_in_tick(cluster, 0, 5);
  cluster.crash(*cluster.coordinator());
  cluster.start();
  EXPECT_THAT(failure_under_a_supervisor(cluster), HasSubstr("times in a row before it had run a new tick"));
}

TEST(SuspectTick, DeathsInOtherTicksNeverStopTheWorld) {
  SimulatedCluster cluster{{.prints_trace = prints_trace()}};
  start_workers(cluster, 3);
  for (int deaths = 0; deaths < 10; ++deaths) {
    cluster.clock.sleep_for(600ms);
    cluster.crash(deaths % 2 == 0 ? *cluster.coordinator() : a_follower(cluster));
    start_workers(cluster, 1);
  }
  expect_clean_end(cluster);
  EXPECT_TRUE(cluster.checker.failures().empty());
}

TEST(SuspectTick, ASecondDeathJustBeforeTheSuspectedTickDoesNotCountAgainstIt) {
  SimulatedCluster cluster{{.pace = 1s, .prints_trace = prints_trace()}};
  start_workers(cluster, 3);
  const std::uint64_t suspected = cluster.progress().tick + 1;
  cluster.crash(a_follower(cluster));
  cluster.before_tick = [&](std::uint64_t tick) {
    if (cluster.checker.term().suspect.tick != tick || cluster.checker.term().epoch != 2) return;
    cluster.crash(a_follower(cluster));
  };
  EXPECT_TRUE(cluster.await(10s, [&] { return cluster.progress().tick >= suspected; }));
  EXPECT_EQ(cluster.progress().workers, 1);
  expect_clean_end(cluster);
}

TEST(SuspectTick, AWorkerThatHasComeBackDidNotDieInTheTick) {
  SimulatedCluster cluster{{.prints_trace = prints_trace()}};
  start_workers(cluster, 3);
  int fault_count = 0;
  cluster.on_visit = [&](Process& process, const Visit& visit) {
    if (visit.layer != 0 || visit.tick != 20 || process.epoch != fault_count + 1U) return;
    if (++fault_count == 1) {
      cluster.nats.cut_off(*process.clock);
      cluster.clock.run_at(cluster.clock.now() + 3500ms, [&] { cluster.nats.heal(*process.clock); });
    } else if (fault_count == 2) {
      cluster.crash(process);
    }
  };
  EXPECT_TRUE(cluster.await(15s, [&] { return cluster.progress().tick > 20; }));
  EXPECT_EQ(fault_count, 3);
  expect_clean_end(cluster);
}

TEST(SuspectTick, AWorldThatTwoUnrelatedDeathsHaveStoppedGoesOnWhenItIsStartedAgain) {
  SimulatedCluster cluster{{.prints_trace = prints_trace()}};
  start_workers(cluster, 3);
  crash_in_tick(cluster, 0, 20);
  ASSERT_THAT(failure_under_a_supervisor(cluster), HasSubstr("died in tick 20"));
  ASSERT_TRUE(all_have_ended(cluster));
  cluster.on_visit = nullptr;
  start_workers(cluster, 2);
  EXPECT_TRUE(cluster.await(5s, [&] { return cluster.progress().tick > 20; }));
  expect_clean_end(cluster);
}

TEST(Joining, AWorkerThatDiffersIsRefusedWithTheReasonAndDisturbsNobody) {
  SimulatedCluster cluster{{.prints_trace = prints_trace()}};
  start_workers(cluster, 2);
  const std::uint64_t epoch = cluster.progress().epoch;
  const auto refusal = [&](const ProcessSetup& setup) {
    const Process& mismatched = cluster.start(setup);
    cluster.await(1s, [&] { return mismatched.has_exited; });
    return mismatched.error;
  };
  EXPECT_THAT(refusal({.code = "other"}), HasSubstr("refuses this worker: this is build other-"));
  EXPECT_THAT(refusal({.variant = {.has_extra_component = true}}),
              AllOf(HasSubstr("the cluster's game lacks the component"), HasSubstr("Extra")));
  EXPECT_THAT(refusal({.variant = {.asset = 2}}), HasSubstr("Terrain has other content in the cluster"));
  EXPECT_THAT(refusal({.flags = {{"--walkers", "many"}}}),
              HasSubstr(R"(--walkers is "many" here and "some" in the cluster)"));
  expect_clean_end(cluster);
  EXPECT_EQ(cluster.progress().epoch, epoch);
}

TEST(Joining, AWorkerThatWasAssignedBeforeItCouldReadTheLogEndsWithTheRun) {
  SimulatedCluster cluster{{.prints_trace = prints_trace()}};
  start_workers(cluster, 1);
  const Process& joiner = cluster.start();
  cluster.nats.withhold_streams(*joiner.clock);
  cluster.clock.sleep_for(1500ms);
  cluster.nats.heal(*joiner.clock);
  ASSERT_TRUE(cluster.await_all_at_work(2s));
  expect_clean_end(cluster);
  EXPECT_EQ(cluster.checker.term().epoch, cluster.progress().epoch);
}

TEST(Joining, AWorkerThatDiffersDoesNotTakeOverFromADeadCoordinator) {
  SimulatedCluster cluster{{.prints_trace = prints_trace()}};
  start_workers(cluster, 2);
  cluster.crash(*cluster.coordinator());
  const Process& mismatched = cluster.start({.code = "other"});
  EXPECT_TRUE(cluster.await_all_at_work(5s));
  EXPECT_THAT(mismatched.error, HasSubstr("refuses this worker"));
  expect_clean_end(cluster);
}

TEST(Joining, WorkersOnASlowNetworkAreAllAssigned) {
  SimulatedCluster cluster{{.faults = {.delay = 180ms}, .prints_trace = prints_trace()}};
  for (int count = 0; count < 2; ++count) cluster.start();
  EXPECT_TRUE(cluster.await_all_at_work(2min));
}

TEST(Joining, JoinsAndDrainsLoseNoTickAndWaitForNoLease) {
  SimulatedCluster cluster{{.prints_trace = prints_trace()}};
  std::set<std::tuple<std::size_t, std::uint64_t, EntityId>> visited;
  std::size_t repeats = 0;
  cluster.on_visit = [&](Process&, const Visit& visit) {
    for (const EntityId id : visit.entities)
      repeats += visited.emplace(visit.layer, visit.tick, id).second ? 0 : 1;
  };
  start_workers(cluster, 2);
  for (const bool is_pinned : {false, true}) {
    cluster.start({.is_pinned = is_pinned});
    EXPECT_TRUE(cluster.await_all_at_work(1500ms));
  }
  for (const bool is_coordinator : {false, true}) {
    Process& leaver = is_coordinator ? *cluster.coordinator() : a_follower(cluster);
    cluster.drain(leaver);
    EXPECT_TRUE(cluster.await_all_at_work(1500ms));
    EXPECT_TRUE(leaver.has_exited && !leaver.outcome && leaver.error.empty());
  }
  expect_clean_end(cluster);
  EXPECT_EQ(repeats, 0);
}

TEST(Balance, CellsMoveAwayFromASlowMachineAndBack) {
  SimulatedCluster cluster{{.walkers = 200, .prints_trace = prints_trace()}};
  start_workers(cluster, 3, {.per_entity = 20us});
  Process& slow = a_follower(cluster);
  const auto share_after_a_while = [&] {
    const auto run = [&](std::uint64_t ticks) {
      EXPECT_TRUE(cluster.await(
          1min, [&, end = cluster.progress().tick + ticks] { return cluster.progress().tick >= end; }));
    };
    run(30);
    double own = 0;
    double all = 0;
    cluster.on_visit = [&](Process& process, const Visit& visit) {
      if (visit.layer != 0) return;
      all += static_cast<double>(visit.entities.size());
      if (&process == &slow) own += static_cast<double>(visit.entities.size());
    };
    run(50);
    cluster.on_visit = nullptr;
    return own / all;
  };
  slow.setup.per_entity = 80us;
  // With 1/9 of the entities it takes as long as the others. Cells are coarse, and the walkers move on.
  EXPECT_THAT(share_after_a_while(), AllOf(Ge(0.07), Le(0.17)));
  slow.setup.per_entity = 20us;
  EXPECT_THAT(share_after_a_while(), AllOf(Ge(0.27), Le(0.39)));
  expect_clean_end(cluster);
}

TEST(WorkerDemand, FollowsWhatTheCellsOfAllWorkersTake) {
  SimulatedCluster cluster{{.pace = 200ms, .prints_trace = prints_trace()}};
  start_workers(cluster, 2);
  const auto wants = [&](int least, int most, Duration limit) {
    return cluster.await(
        limit, [&] { return testing::Value(cluster.progress().workers_wanted, AllOf(Ge(least), Le(most))); });
  };
  // About 50 entities then take 0.5 s, and a worker should have at most 0.14 s.
  for (Process& process : cluster.processes) process.setup.per_entity = 10ms;
  EXPECT_TRUE(wants(4, 5, 5s));
  for (Process& process : cluster.processes) process.setup.per_entity = {};
  EXPECT_FALSE(wants(1, 3, 8s));
  EXPECT_TRUE(wants(1, 1, 15s));
}

/// Ticks of 0.1 s.
struct PacedDemand {
  int after(Duration duration, double busy_seconds) {
    for (const Instant end = now + duration; now < end;) demand.add_tick(now += 100ms, busy_seconds);
    return demand.wanted();
  }

  cluster::WorkerDemand demand{0.1};
  Instant now{24h};
};

TEST(WorkerDemand, IgnoresTheFirstTicksOfAnEpochAndALoadBetweenItsThresholds) {
  PacedDemand paced;
  paced.demand.begin_epoch(paced.now, 2);
  EXPECT_EQ(paced.after(300ms, 50), 2);
  EXPECT_EQ(paced.after(30s, 0.13), 2);
  EXPECT_EQ(paced.after(30s, 0.06), 2);
  EXPECT_EQ(paced.after(25s, 0.04), 1);
  EXPECT_EQ(paced.after(30s, 0.06), 1);
}

TEST(WorkerDemand, StaysUpForALoadThatComesInBurstsAndNeverExceedsTheLimit) {
  PacedDemand paced;
  paced.demand.begin_epoch(paced.now, 1);
  for (int bursts = 0; bursts < 5; ++bursts) {
    EXPECT_EQ(paced.after(2s, 0.34), 5);
    EXPECT_EQ(paced.after(7s, 0), 5);
  }
  EXPECT_EQ(paced.after(2s, 1e12), max_workers);
}

}  // namespace
}  // namespace shardless::simulation
