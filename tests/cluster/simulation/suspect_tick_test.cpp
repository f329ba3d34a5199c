#include "cluster/simulation/scenario.hpp"

namespace shardless::simulation {
namespace {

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

}  // namespace
}  // namespace shardless::simulation
