#include "cluster/coordinator/autoscaling.hpp"
#include "cluster/coordinator/worker_demand.hpp"
#include "cluster/simulation/scenario.hpp"

namespace shardless::simulation {
namespace {

using testing::Ge;
using testing::Le;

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
