#include "nats/support.hpp"
#include "persistence/sqlite/database.hpp"
#include "support/process_matchers.hpp"
#include "support/process_report.hpp"

namespace shardless::test {
namespace {

class ResumingOnNats : public testing::Test {
 protected:
  /// No lease runs out on a loaded machine. A longer one would slow each restart.
  support::Words on_two_workers(const support::Words& flags) const {
    return support::joined({WALKERS_PROGRAM, "--cluster", nats.servers.address(), "--workers", "2", "--cells",
                            "8", "--lease", "5", "--report", "-"},
                           flags);
  }

  /// A backup goes to the working folder.
  support::Finished run_in_folder(const support::Words& command) const {
    return support::run(command, {.folder = folder.path()});
  }

  RealNats nats;
  support::TemporaryFolder folder;
};

TEST_F(ResumingOnNats, ADamagedSnapshotIsPassedOverAndGoingBackActsOnce) {
  const std::string file = folder.path("file");
  for (const char* tick : {"5", "10", "15"})
    support::report_of({WALKERS_PROGRAM, "--world", file, "--ticks", tick});
  for (const char* damage : {"UPDATE snapshots SET manifest = x'00' WHERE id IN (1, 3)",
                             "DELETE FROM blocks WHERE snapshot = 4 AND number = 0"})
    persistence::Database{file, persistence::Database::Mode::existing, file}.run(damage);
  ASSERT_THAT(support::run({SHARDLESS_PROGRAM, "copy", file, nats.servers.address()}), support::Succeeded());

  const support::Finished resumed = run_in_folder(on_two_workers({"--ticks", "20"}));
  EXPECT_THAT(resumed.errors, HasSubstr("the snapshot of tick 5, then 10 ticks"));
  EXPECT_EQ(support::Report{resumed.output}.text("state_hash"),
            support::report_of({WALKERS_PROGRAM, "--ticks", "20"}).text("state_hash"));
  EXPECT_THAT(support::run({SHARDLESS_PROGRAM, "verify", nats.servers.address()}), support::Succeeded());

  EXPECT_THAT(run_in_folder(on_two_workers({"--ticks", "25", "--resume-before", "18"})).errors,
              HasSubstr("at tick 17 "));
  EXPECT_THAT(run_in_folder(on_two_workers({"--ticks", "30", "--resume-before", "18"})).errors,
              HasSubstr("at tick 25 "));
}

TEST_F(ResumingOnNats, TheCommandInAnErrorGetsTheClusterGoingAgain) {
  const support::Finished failed = run_in_folder(on_two_workers({"--ticks", "20", "--mishap", "bad-news"}));
  ASSERT_THAT(failed, testing::Field(&support::Finished::errors, HasSubstr("--skip-system")));
  const std::string command = failed.errors.substr(failed.errors.rfind("run: ") + 5);
  const support::Finished resumed = run_in_folder({"/bin/sh", "-c", "exec " + command});
  ASSERT_THAT(resumed, support::Succeeded());
  EXPECT_EQ(support::Report{resumed.output}.number("result/steps"), 20 * 64);
}

}  // namespace
}  // namespace shardless::test
