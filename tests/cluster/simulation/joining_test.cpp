#include "cluster/simulation/scenario.hpp"

#include <set>

namespace shardless::simulation {
namespace {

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

}  // namespace
}  // namespace shardless::simulation
