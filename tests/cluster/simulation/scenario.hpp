#pragma once

#include "cluster/simulation/cluster.hpp"

#include <gmock/gmock.h>

namespace shardless::simulation {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;

inline bool prints_trace() { return std::getenv("SHARDLESS_TRACE") != nullptr; }

inline void start_workers(SimulatedCluster& cluster, int count, const ProcessSetup& setup = {}) {
  for (; count > 0; --count) cluster.start(setup);
  ASSERT_TRUE(cluster.await_all_at_work(20s));
}

inline Process& a_follower(SimulatedCluster& cluster) {
  for (Process& process : cluster.processes) {
    if (process.stays() && &process != cluster.coordinator()) return process;
  }
  throw Error("there is no follower");
}

inline bool all_have_ended(SimulatedCluster& cluster) {
  return cluster.await(20s, [&] { return std::ranges::none_of(cluster.processes, &Process::is_running); });
}

inline void expect_clean_end(SimulatedCluster& cluster) {
  cluster.end_after(5);
  EXPECT_TRUE(all_have_ended(cluster));
  EXPECT_TRUE(cluster.has_finished());
  EXPECT_EQ(cluster.final_violation(), std::nullopt);
}

}  // namespace shardless::simulation
