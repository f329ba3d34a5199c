#include "support/process_matchers.hpp"
#include "support/process_report.hpp"
#include "support/temporary_folder.hpp"

namespace support {
namespace {

using testing::HasSubstr;

double median_of(const Report& results, const std::string& name) {
  for (int index = 0;; ++index) {
    const std::string figure = "figures/" + std::to_string(index);
    if (results.text(figure + "/name") == name) return results.number(figure + "/median");
  }
}

TEST(BenchmarkDriver, AQuickRunPrintsTheEngineBesideItsBaselinesAndJudgesNothing) {
  const TemporaryFolder folder;
  const Finished finished =
      run({RUN_BENCHMARKS_PROGRAM, "flock", "--quick", "--rounds", "1", "--json", folder.path("results")});
  ASSERT_THAT(finished, Succeeded());
  EXPECT_THAT(finished.output, testing::Not(testing::ContainsRegex(": met|MISSED")));

  const Report results{folder.read("results/flock.json")};
  for (const std::string name : {"rtree", "grid", "lanes", "engine, 1 thread", "engine, 2 threads"}) {
    EXPECT_THAT(finished.output, testing::ContainsRegex("\n" + name + " +[0-9.]+ ms/tick"));
    EXPECT_GT(median_of(results, name), 0);
  }
  EXPECT_DOUBLE_EQ(median_of(results, "speed of engine, 1 thread"),
                   median_of(results, "grid") / median_of(results, "engine, 1 thread"));
}

TEST(BenchmarkDriver, TheEngineAndBothRtreesDeliverTheSameAreaMessages) {
  const Report engine = report_of({BENCH_MESSAGES_PROGRAM, "--entities", "9000", "--areas", "--ticks", "3"});
  EXPECT_NEAR(engine.number("result/deliveries") / (2 * 900), 39, 2);
  for (const char* tree_of : {"entities", "messages"}) {
    const Report baseline{run({MESSAGES_BASELINE_PROGRAM, tree_of, "9000", "3"}).output};
    EXPECT_EQ(baseline.json("result/checksum"), engine.json("result/checksum"));
  }
  const Finished finished = run({RUN_BENCHMARKS_PROGRAM, "messages", "--quick", "--rounds", "1"});
  EXPECT_THAT(finished, Succeeded());
  EXPECT_THAT(finished.output, HasSubstr("speed of area messages"));
}

TEST(BenchmarkDriver, EverydayGamesDoTheWorkOfTheirPlainCode) {
  const Finished finished = run({RUN_BENCHMARKS_PROGRAM, "everyday", "--quick", "--rounds", "1"});
  EXPECT_THAT(finished, Succeeded());
  EXPECT_THAT(finished.output, HasSubstr("bags, 2000 entities: speed"));
}

TEST(BenchmarkDriver, WalkersInManySpacesHearAboutAsMuchAsInOne) {
  const TemporaryFolder folder;
  ASSERT_THAT(run({RUN_BENCHMARKS_PROGRAM, "spaces", "--quick", "--rounds", "1", "--json", folder.path()}),
              Succeeded());
  EXPECT_NEAR(median_of(Report{folder.read("spaces.json")}, "spaces of 100: shouts heard"), 1, 0.2);
}

TEST(BenchmarkDriver, MeltIsTimedBesideLammpsAndEachPrecisionIsNamed) {
  const TemporaryFolder folder;
  const Finished finished =
      run({RUN_BENCHMARKS_PROGRAM, "melt", "--quick", "--rounds", "1", "--json", folder.path()});
  ASSERT_THAT(finished, Succeeded());
  EXPECT_THAT(finished.output, HasSubstr("LAMMPS uses double precision throughout, the engine single"));
  const Report results{folder.read("melt.json")};
  EXPECT_GT(median_of(results, "LAMMPS, 1 core"), 0);
  EXPECT_LT(median_of(results, "difference in potential energy per atom"), 100);
}

TEST(BenchmarkDriver, ThinkingInTheBaseLayerIsCountedAsLateTicks) {
  const TemporaryFolder folder;
  ASSERT_THAT(run({RUN_BENCHMARKS_PROGRAM, "layers", "--quick", "--rounds", "1", "--json", folder.path()}),
              Succeeded());
  EXPECT_GE(median_of(Report{folder.read("layers.json")}, "without a layer: late ticks"), 2);
}

TEST(BenchmarkDriver, ASnapshotAndARestoreAreTimed) {
  const Finished finished = run({RUN_BENCHMARKS_PROGRAM, "snapshot", "--quick", "--rounds", "1"});
  EXPECT_THAT(finished, Succeeded());
  EXPECT_THAT(finished.output, testing::ContainsRegex("restore, 2 threads +[0-9.]+ s"));
}

#ifdef WITH_CLUSTERS
TEST(BenchmarkDriver, TwoWorkersAreTimedOverNatsAndMpi) {
  const TemporaryFolder folder;
  ASSERT_THAT(run({RUN_BENCHMARKS_PROGRAM, "cluster", "--quick", "--rounds", "1", "--json", folder.path()}),
              Succeeded());
  const Report results{folder.read("cluster.json")};
  for (const std::string wire : {"NATS", "MPI"}) {
    EXPECT_DOUBLE_EQ(median_of(results, "speed of 2 workers, " + wire),
                     median_of(results, "1 worker") / median_of(results, "2 workers, " + wire));
  }
}
#endif

TEST(BenchmarkDriver, AWorkersTrafficFollowsItsBordersAndNotTheSizeOfTheWorld) {
  const TemporaryFolder folder;
  ASSERT_THAT(run({RUN_BENCHMARKS_PROGRAM, "traffic", "--quick", "--json", folder.path()}), Succeeded());
  const Report results{folder.read("traffic.json")};
  // With so few birds, chance moves some cuts by a cell, which makes borders a little longer.
  EXPECT_NEAR(median_of(results, "bytes with 4 times the world and the workers"), 1, 0.2);
  EXPECT_THAT(median_of(results, "bytes with 4 times the world, so twice the border"),
              testing::AllOf(testing::Gt(1.2), testing::Le(2)));
  for (const std::string field : {"batch_bytes", "messages", "coordinator_messages"})
    EXPECT_LT(median_of(results, "64 x 1000 deaf birds, " + field + ": error"), 20) << field;
}

TEST(BenchmarkDriver, EachSceneIsStreamedAtItsRatesWithoutAMismatch) {
  const TemporaryFolder folder;
  ASSERT_THAT(run({RUN_BENCHMARKS_PROGRAM, "crowd", "--quick", "--rounds", "1", "--json", folder.path()}),
              Succeeded());
  const Report results{folder.read("crowd.json")};
  // Of 100 players in a square of 100 m, 17 are within 22.6 m and 80 within 50 m. In one of 20 m, all are
  // near.
  const std::map<std::string, double> updates{
      {"crowd", 1180}, {"plaza", 3000}, {"nearest", 3000}, {"cone", 850}, {"parts", 2360}};
  for (const auto& [scene, expected] : updates) {
    EXPECT_NEAR(median_of(results, scene + ": updates") / expected, 1, 0.08) << scene;
    EXPECT_EQ(median_of(results, scene + ": mismatches"), 0) << scene;
  }
  for (const std::string scene : {"crowd", "plaza"})
    EXPECT_NEAR(median_of(results, scene + ": the baseline's updates") / updates.at(scene), 1, 0.05) << scene;
}

TEST(BenchmarkDriver, ASmallCrowdAndPlazaAreStreamedOverUdpWithoutAMismatch) {
  const TemporaryFolder folder;
  ASSERT_THAT(run({RUN_BENCHMARKS_PROGRAM, "udp", "--quick", "--rounds", "1", "--json", folder.path()}),
              Succeeded());
  const Report results{folder.read("udp.json")};
  for (const std::string scene : {"crowd", "plaza"}) {
    EXPECT_GT(median_of(results, scene + ": updates"), 0) << scene;
    EXPECT_EQ(median_of(results, scene + ": mismatches"), 0) << scene;
  }
}

TEST(BenchmarkDriver, EachClientReadsAndSmoothsASmallPlaza) {
  const TemporaryFolder folder;
  ASSERT_THAT(run({RUN_BENCHMARKS_PROGRAM, "clients", "--quick", "--rounds", "1", "--json", folder.path()}),
              Succeeded());
  const Report results{folder.read("clients.json")};
  for (const std::string client : {"C++", "C", "JavaScript"}) {
    EXPECT_EQ(median_of(results, client + ": entities"), 100);
    EXPECT_GT(median_of(results, client + ": changes"), 0);
    EXPECT_GT(median_of(results, client + ": smoothing"), 0);
  }
}

TEST(BenchmarkDriver, BotsPlayASmallArenaOverUdpAndHitWhatTheyAimAt) {
  const TemporaryFolder folder;
  ASSERT_THAT(run({RUN_BENCHMARKS_PROGRAM, "arena", "--quick", "--rounds", "1", "--json", folder.path()}),
              Succeeded());
  const Report results{folder.read("arena.json")};
  EXPECT_GT(median_of(results, "aimed shots that hit"), 25);
  EXPECT_GT(median_of(results, "updates"), 100);
}

TEST(BenchmarkDriver, QueriesSceneryAndDisturbedTicksAreTimed) {
  const TemporaryFolder folder;
  ASSERT_THAT(run({RUN_BENCHMARKS_PROGRAM, "ecs", "scenery", "evenness", "--quick", "--rounds", "1", "--json",
                   folder.path()}),
              Succeeded());
  const Report ecs{folder.read("ecs.json")};
  EXPECT_GT(median_of(ecs, "query with each: time against EnTT"), 0);
  EXPECT_EQ(median_of(ecs, "left after despawning"), 0);
  EXPECT_EQ(median_of(Report{folder.read("scenery.json")}, "entities"), 100'100);
  const Report evenness{folder.read("evenness.json")};
  EXPECT_GT(median_of(evenness, "flock, 1 thread: splits"), 0);
  EXPECT_GE(median_of(evenness, "crowd: 99th percentile"), 1);
}

TEST(BenchmarkDriver, TalliesTablesAndChainsAreMeasuredAtTwoSizes) {
  const TemporaryFolder folder;
  ASSERT_THAT(run({RUN_BENCHMARKS_PROGRAM, "growth", "--quick", "--rounds", "1", "--json", folder.path()}),
              Succeeded());
  const Report growth{folder.read("growth.json")};
  EXPECT_GT(median_of(growth, "with a key for each entity"), 0);
  EXPECT_GT(median_of(growth, "memory with new sets"), 1);
  EXPECT_GT(median_of(growth, "chain with a missing root"), 0);
}

TEST(BenchmarkDriver, FaultsAreTimedInEachKindOfLoop) {
  const TemporaryFolder folder;
  ASSERT_THAT(run({RUN_BENCHMARKS_PROGRAM, "faults", "--quick", "--rounds", "1", "--json", folder.path()}),
              Succeeded());
  const Report faults{folder.read("faults.json")};
  EXPECT_EQ(median_of(faults, "faults in a tick"), 100);
  EXPECT_GT(median_of(faults, "inbox: ten times the size"), 0);
}

TEST(BenchmarkDriver, EveryFeatureAndEachFormOfRecordingIsMeasured) {
  const TemporaryFolder folder;
  ASSERT_THAT(run({RUN_BENCHMARKS_PROGRAM, "features", "recording", "--quick", "--rounds", "1", "--json",
                   folder.path()}),
              Succeeded());
  EXPECT_GT(median_of(Report{folder.read("features.json")}, "2000: import"), 0);
  const Report recording{folder.read("recording.json")};
  EXPECT_LT(median_of(recording, "table.csv: file"), median_of(recording, "long.csv: file") / 2);
  EXPECT_LT(median_of(recording, "table.csv.zst: file"), median_of(recording, "table.csv: file") * 0.6);
}

TEST(BenchmarkDriver, AFeatureReachesEachEntityAboutOnceInATick) {
  for (const char* feature : {"messages", "requests", "topics", "events", "hooks", "entt", "globals"})
    EXPECT_NEAR(Report{run({BENCH_FEATURES_PROGRAM, feature, "2000", "8"}).output}.number("uses"), 1, 0.1)
        << feature;
}

TEST(BenchmarkDriver, ThePlotHasTheTargetsOfEarlierResultsInTheFolder) {
  const TemporaryFolder folder;
  folder.write("old.json", R"({"benchmark": "old", "figures": [
      {"name": "a<b", "unit": "ms", "median": 4, "rounds": [4], "at_most": 2}]})");
  ASSERT_THAT(run({RUN_BENCHMARKS_PROGRAM, "scenery", "--quick", "--rounds", "1", "--json", folder.path()}),
              Succeeded());
  EXPECT_THAT(folder.read("targets.svg"), testing::ContainsRegex(R"(old: a&lt;b, 4 ms.*width="85")"));
}

TEST(BenchmarkDriver, AnUnknownBenchmarkIsRefusedWithTheNames) {
  EXPECT_THAT(run({RUN_BENCHMARKS_PROGRAM, "herd"}), Refused("flock"));
}

TEST(BenchmarkDriver, AnOpenInspectorIsTimedBesideAClosedOne) {
  const TemporaryFolder folder;
  ASSERT_THAT(
      run({RUN_BENCHMARKS_PROGRAM, "inspector", "--quick", "--rounds", "1", "--json", folder.path("")}),
      Succeeded());
  const Report results{folder.read("inspector.json")};
  EXPECT_GT(median_of(results, "with a closed one"), 0);
  EXPECT_GT(median_of(results, "with an open one"), 0);
}

TEST(BenchmarkDriver, AMissingProgramIsNamed) {
  const TemporaryFolder folder;
  std::filesystem::copy_file(RUN_BENCHMARKS_PROGRAM, folder.path("run_benchmarks"));
  const Finished finished = run({folder.path("run_benchmarks"), "flock", "--quick"});
  EXPECT_EQ(finished.exit_code, 1);
  EXPECT_THAT(finished.errors, HasSubstr("flock_baseline is not built"));
}

TEST(Baselines, GridAndRtreeSeeTheSameNeighbours) {
  const auto neighbours = [](const char* kind) {
    return Report{run({FLOCK_BASELINE_PROGRAM, kind, "2000", "50", "3"}).output}.number(
        "result/mean_neighbours");
  };
  EXPECT_NEAR(neighbours("grid"), 62.8, 1);
  EXPECT_NEAR(neighbours("grid"), neighbours("rtree"), 0.01);
}

}  // namespace
}  // namespace support
