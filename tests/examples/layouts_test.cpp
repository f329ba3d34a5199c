#include <shardless/world/world.hpp>

#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "examples/soup.hpp"
#include "persistence/storage/storage.hpp"
#include "support/mpirun.hpp"
#include "support/polling.hpp"
#include "support/process_matchers.hpp"
#include "support/process_report.hpp"
#include "support/temporary_folder.hpp"

namespace support {
namespace {

struct Example {
  std::string name;
  /// A short run with enough entities that `--cells auto` splits. It may put files in the folder.
  Words (*command)(const TemporaryFolder& folder);

  friend std::ostream& operator<<(std::ostream& out, const Example& example) { return out << example.name; }
};

/// Atoms two apart, which set out across the faces of the box too.
std::string gas() {
  constexpr int row = 21;
  constexpr int count = row * row * row;
  std::string atoms = "Atoms\n\n";
  std::string velocities = "Velocities\n\n";
  for (int atom = 0; atom < count; ++atom) {
    atoms +=
        fmt::format("{} 1 {} {} {}\n", atom + 1, atom % row * 2, atom / row % row * 2, atom / row / row * 2);
    velocities += fmt::format("{} {} {} {}\n", atom + 1, (atom % 5) - 2, (atom % 11) - 5, (atom % 13) - 6);
  }
  return fmt::format(
      "gas\n\n{0} atoms\n1 atom types\n0 {1} xlo xhi\n0 {1} ylo yhi\n0 {1} zlo zhi\n\n{2}\n{3}", count,
      2 * row, atoms, velocities);
}

// One line here puts an example through every test below.
std::vector<Example> examples() {
  return {
      {"flock",
       [](const TemporaryFolder&) {
         return Words{FLOCK_PROGRAM, "--birds", "9000", "--side", "200", "--ticks", "8"};
       }},
      {"flock_clumped_in_a_loop",
       [](const TemporaryFolder&) {
         return Words{FLOCK_PROGRAM, "--birds", "9000",    "--side", "1500",
                      "--ticks",     "4",       "--clump", "--loop"};
       }},
      {"life",
       [](const TemporaryFolder& folder) {
         return Words{LIFE_PROGRAM, folder.write("soup.cells", life_soup(180)), "--ticks", "4"};
       }},
      {"melt",
       [](const TemporaryFolder& folder) {
         return Words{MELT_PROGRAM, folder.write("gas.data", gas()), "--ticks", "4"};
       }},
      {"epidemic",
       [](const TemporaryFolder&) {
         return Words{EPIDEMIC_PROGRAM, "--agents", "9000", "--side", "100", "--ticks", "25"};
       }},
#ifdef WITH_ENTT
      {"shockwave",
       [](const TemporaryFolder&) {
         return Words{SHOCKWAVE_PROGRAM, "--mines", "9000", "--side", "90", "--ticks", "6"};
       }},
#endif
  };
}

class ExampleLayouts : public testing::TestWithParam<Example> {
 protected:
  Report report(const std::string& cells, int threads, shardless::Simd simd) const {
    return report_of(joined(command, {"--cells", cells, "--threads", std::to_string(threads), "--simd",
                                      std::string{to_string(simd)}}));
  }

  void expect_one_hash(const std::string& cells, double fewest_cells, double most_cells) const {
    const std::string expected = report("1", 1, shardless::Simd::scalar).text("state_hash");
    for (const shardless::Simd simd : shardless::supported_simd()) {
      for (const int threads : {1, 2, 8}) {
        SCOPED_TRACE(testing::Message{} << threads << " threads, " << to_string(simd));
        const Report seen = report(cells, threads, simd);
        EXPECT_EQ(seen.text("state_hash"), expected);
        // Equal hashes would prove nothing if the flags were ignored.
        EXPECT_EQ(seen.number("threads"), threads);
        EXPECT_EQ(seen.text("simd"), to_string(simd));
        EXPECT_GE(seen.number("cells"), fewest_cells);
        EXPECT_LE(seen.number("cells"), most_cells);
      }
    }
  }

  void expect_hash_of_one_process(const Report& seen, int workers) const {
    const Report alone = report_of(command);
    EXPECT_EQ(seen.text("state_hash"), alone.text("state_hash"));
    EXPECT_EQ(seen.number("entities"), alone.number("entities"));
    EXPECT_EQ(seen.number("workers"), workers);
    EXPECT_GT(seen.number("batch_bytes"), 0);
  }

  const TemporaryFolder folder;
  const Words command = GetParam().command(folder);
};

TEST_P(ExampleLayouts, OneCellGivesOneHashOnAnyThreadsAndSimd) { expect_one_hash("1", 1, 1); }
TEST_P(ExampleLayouts, SixteenCellsGiveTheHashOfOne) { expect_one_hash("16", 8, 64); }
TEST_P(ExampleLayouts, HundredsOfCellsGiveTheHashOfOne) { expect_one_hash("256", 128, 1024); }
TEST_P(ExampleLayouts, CellsSplitByLoadGiveTheHashOfOne) { expect_one_hash("auto", 2, 1024); }

#ifdef WITH_NATS
TEST_P(ExampleLayouts, ThreeWorkerProcessesGiveTheHashOfOne) {
  expect_hash_of_one_process(report_of(joined(command, {"--workers", "3", "--lease", "30"})), 3);
}
#endif

#ifdef WITH_MPI
TEST_P(ExampleLayouts, TwoRanksOfMpiGiveTheHashOfOne) {
  expect_hash_of_one_process(report_of(mpirun(2, joined(command, {"--cluster", "mpi"}))), 2);
}
#endif

TEST_P(ExampleLayouts, CheckLayoutsFindsNoDifference) {
  EXPECT_THAT(run(joined(command, {"--check-layouts"})), Succeeded());
}

TEST_P(ExampleLayouts, TheHashChangesWithTheWorld) {
  EXPECT_NE(report_of(command).text("state_hash"),
            report_of(joined(command, {"--ticks", "1"})).text("state_hash"));
}

bool has_reached(const std::string& file, std::uint64_t tick) {
  using namespace shardless::persistence;
  return std::filesystem::exists(file) &&
         (tick == 0 || !open_sqlite(file, OpenMode::read)->journal_after(tick - 1).empty());
}

TEST_P(ExampleLayouts, KillsAtRandomMomentsChangeNeitherTheHashNorTheRecording) {
  const auto recording = [&](const std::string& name) {
    return joined(command,
                  {"--record", folder.path(name), "--record-fields", "Position.x", "--record-every", "4"});
  };
  const std::string file = folder.path("world.db");
  const Words kept = joined(recording("broken.csv"), {"--world", file});
  shardless::Random random{shardless::content_hash(GetParam().name)};
  std::uint64_t tick = 0;
  int kills = 0;
  for (const char* cells : {"auto", "16", "1", "256", "auto"}) {
    // Snapshots follow each other without a break, so that kills fall into them. No example ends by itself so
    // soon.
    Process process{
        joined(kept, {"--ticks", "24", "--cells", cells, "--threads", std::to_string(random.between(1, 3)),
                      "--recovery-seconds", random.chance(0.5) ? "0.001" : "0.02"})};
    support::wait_until("the tick to kill in", [&] { return !process.running() || has_reached(file, tick); },
                        {.interval = std::chrono::milliseconds{2}});
    std::this_thread::sleep_for(std::chrono::microseconds{random.between(0, 10'000)});
    if (process.running()) process.send_signal(SIGKILL);
    const Finished finished = process.wait();
    ASSERT_THAT(finished.exit_code, testing::AnyOf(0, -SIGKILL)) << finished;
    kills += finished.exit_code == 0 ? 0 : 1;
    tick += random.between(2, 5);
  }
  EXPECT_GT(kills, 0);
  EXPECT_EQ(report_of(joined(kept, {"--ticks", "26"})).text("state_hash"),
            report_of(joined(recording("unbroken.csv"), {"--ticks", "26"})).text("state_hash"));
  EXPECT_TRUE(folder.read("broken.csv") == folder.read("unbroken.csv"));
}

INSTANTIATE_TEST_SUITE_P(Each, ExampleLayouts, testing::ValuesIn(examples()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace support
