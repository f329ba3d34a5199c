#include "cluster/simulation/chaos.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace shardless::simulation {
namespace {

using testing::HasSubstr;

std::uint64_t from_environment(const char* name, std::uint64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

TEST(Chaos, TheWorldGoesOnAndEndsOnTheHashOfAnUnbrokenRun) {
  const std::uint64_t first = from_environment("SHARDLESS_FIRST_SEED", 1);
  const std::uint64_t seeds = from_environment("SHARDLESS_SEEDS", USUAL_SEEDS);
  std::map<std::string, std::uint64_t> counts;
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
    // In case it aborts.
    fmt::print(stderr, "seed {}\n", seed);
    const ChaosReport report = run_chaos(seed, seeds == 1);
    if (report.problem)
      ADD_FAILURE() << fmt::format("seed {0}: {1}; ./run soak 1 {0} runs it alone", seed, *report.problem);
    for (const auto& [kind, count] : report.counts) counts[kind] += count;
  }
  for (const auto& [kind, count] : counts) fmt::print("{:>8} {}\n", count, kind);
  EXPECT_GT(counts["ticks"], 0);
  if (seeds < 20) return;
  for (const char* kind :
       {"crashes", "crashes of the coordinator", "pauses", "partitions", "one-way partitions",
        "losses of JetStream", "splits of NATS", "outages", "spells of failure", "drains",
        "drains of the coordinator", "joins", "pinned starts", "replayed ticks"})
    EXPECT_GT(counts[kind], 0) << kind;
  // Those that are not injected faults are listed even if there were none.
  for (const auto& [kind, count] : counts) EXPECT_GT(count, 0) << kind;
}

TEST(Chaos, ASeedRunsTheSameWayEachTime) {
  EXPECT_EQ(run_chaos(1).trace_hash, run_chaos(1).trace_hash);
  EXPECT_NE(run_chaos(1).trace_hash, run_chaos(2).trace_hash);
}

std::string first_problem_with(Sabotage sabotage) {
  for (std::uint64_t seed = 1; seed <= 50; ++seed) {
    if (const auto problem = run_chaos(seed, false, sabotage).problem) return *problem;
  }
  return "none";
}

TEST(Chaos, FindAServerThatDoesNotFence) {
  EXPECT_THAT(first_problem_with(Sabotage::no_fencing), HasSubstr("a fenced process has written"));
}

TEST(Chaos, FindAWorkerThatComputesSomethingElse) {
  EXPECT_THAT(first_problem_with(Sabotage::other_rules), HasSubstr("than an unbroken run"));
}

TEST(Chaos, FindACellThatRunsTwice) {
  EXPECT_THAT(first_problem_with(Sabotage::second_owner), HasSubstr("had two owners"));
}

TEST(Chaos, FindACellThatRunsTwiceOnlyInALayer) {
  EXPECT_THAT(first_problem_with(Sabotage::second_owner_in_layer), HasSubstr("the layer had"));
}

TEST(Chaos, FindACellThatRunsTwiceOnlyInAReplay) {
  EXPECT_THAT(first_problem_with(Sabotage::second_owner_in_replay),
              testing::ContainsRegex("in replayed tick .* had two owners"));
}

}  // namespace
}  // namespace shardless::simulation
