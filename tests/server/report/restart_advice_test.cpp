#include <csignal>

#include "support/process_matchers.hpp"
#include "support/process_report.hpp"
#include "support/temporary_folder.hpp"

namespace support {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Restarting : public testing::Test {
 protected:
  /// Expects that the program fails, and returns the command at the end of its error.
  static std::string advice_of(const Words& command, const ProcessOptions& options = {}) {
    const Finished failed = run(command, options);
    EXPECT_EQ(failed.exit_code, 1) << failed;
    constexpr std::string_view mark = " run: ";
    const std::size_t start = failed.errors.rfind(mark);
    if (start == std::string::npos) throw std::runtime_error{"there is no command in: " + failed.errors};
    return failed.errors.substr(start + mark.size());
  }

  static Words in_shell(const std::string& line) { return {"/bin/bash", "-c", "exec " + line}; }

  static Report report_after(const std::string& line, const ProcessOptions& options = {}) {
    const Finished finished = run(in_shell(line), options);
    EXPECT_THAT(finished, Succeeded()) << line;
    return Report{finished.output};
  }

  Words failing(const std::string& mishap, const Words& more = {"--ticks", "20"}) const {
    return joined({WALKERS_PROGRAM, "--world", file, "--mishap", mishap, "--report", "-"}, more);
  }

  const TemporaryFolder folder;
  const std::string file = folder.path("it's a $world.db");
};

TEST_F(Restarting, AnEntitysFaultUnderTicksGivesACommandThatSurvivesIt) {
  const std::string motto = "a \"b\" \\ `c` 'd'\n*é";
  const std::string command = advice_of(failing("throw", {"--ticks", "20", "--motto", motto, "--"}));
  EXPECT_THAT(command, AllOf(HasSubstr("--survive-faults"), Not(HasSubstr("--skip-system"))));
  const Report report = report_after(command);
  EXPECT_EQ(report.number("ticks"), 20);
  EXPECT_EQ(report.number("result/steps"), (20 * 64) - 1);
  EXPECT_EQ(report.text("result/flags/motto"), motto);
}

TEST_F(Restarting, AMessageInFlightThatEndsTheWorldCostsOneSystemOneTick) {
  // The snapshot holds the message.
  ASSERT_THAT(run(failing("bad-news", {"--ticks", "4"})), Succeeded());
  EXPECT_EQ(run(failing("bad-news")).exit_code, 1);
  const std::string command = advice_of(failing("bad-news"));
  EXPECT_THAT(command, HasSubstr("--skip-system 'read, then act@5'\n"));
  const Report report = report_after(command);
  EXPECT_EQ(report.number("result/steps"), 20 * 64);

  const Report replayed =
      report_of(failing("bad-news", {"--replay", "--replay-from", "0", "--skip-system", "read, then act@5"}));
  EXPECT_EQ(replayed.text("state_hash"), report.text("state_hash"));
  EXPECT_EQ(report_of(failing("bad-news", {"--ticks", "25"})).number("ticks"), 25);
}

TEST_F(Restarting, AServedWorldGoesOnWithTheCommandAndRecoversWithItAfterAKill) {
  const std::string command = advice_of(failing("stuck", {"--verbose", "--http-port", "0"}));
  EXPECT_THAT(command, HasSubstr("ponder@6-"));
  for (const char* line : {"tick 60\n", "tick 120\n"}) {
    Process served{in_shell(command)};
    served.wait_for_errors(line);
    EXPECT_THAT(served.errors(), HasSubstr("does not run from tick 6 on"));
    served.send_signal(SIGKILL);
    served.wait();
  }
}

TEST_F(Restarting, ASystemThatRunsOutOfMemoryIsSkipped) {
  EXPECT_EQ(report_after(advice_of(failing("greedy"))).number("result/steps"), 20 * 64);
}

TEST_F(Restarting, AThrowInALayerIsSkippedThoughTheJournalHasItsTick) {
  const std::string command = advice_of(failing("layer-throw"));
  EXPECT_THAT(command, HasSubstr("--resume-before 5"));
  EXPECT_EQ(report_after(command).number("result/steps"), 20 * 64);
}

TEST_F(Restarting, AThrowInTheRecoveryGivesACommandThatGoesBackBeforeIt) {
  // It fails at the end, and so leaves its ticks in the journal.
  ASSERT_EQ(run(failing("moody", {"--ticks", "20"}), {.environment = {"BAD_TICK=10"}}).exit_code, 1);
  const ProcessOptions worse{.environment = {"BAD_TICK=7"}};
  const std::string command = advice_of(failing("moody"), worse);
  EXPECT_THAT(command, HasSubstr("--resume-before 7"));
  EXPECT_EQ(report_after(command, worse).number("result/steps"), 20 * 64);
}

TEST_F(Restarting, TheCommandDoesNotNameATickThatTheWorldHasGoneBackBeforeAlready) {
  ASSERT_EQ(run(failing("moody", {"--ticks", "20"}), {.environment = {"BAD_TICK=10"}}).exit_code, 1);
  ASSERT_EQ(run(failing("moody", {"--ticks", "20", "--resume-before", "7"}), {.environment = {"BAD_TICK=10"}})
                .exit_code,
            1);
  const ProcessOptions worse{.environment = {"BAD_TICK=7"}};
  const std::string command = advice_of(failing("moody"), worse);
  EXPECT_THAT(command, HasSubstr("--resume-before 6"));
  EXPECT_EQ(report_after(command, worse).number("result/steps"), 20 * 64);
}

TEST_F(Restarting, AThrowThatNoFlagGetsPastGivesACommandThatPreparesForAMendedBuild) {
  const std::string command = advice_of(failing("bad-hook", {"--ticks=20", "--cells", "1"}));
  EXPECT_THAT(run(failing("none")), Refused("--mishap was"));
  EXPECT_EQ(report_after(command).number("ticks"), 4);
  EXPECT_EQ(report_of(failing("none")).number("result/steps"), 20 * 64);
}

TEST_F(Restarting, ASecretStaysOutOfTheCommandAndTheWorld) {
  const Finished failed = run(failing("throw", {"--ticks", "20", "--motto=https://ann:hunter2@bank"}));
  EXPECT_THAT(failed.errors, AllOf(HasSubstr("--motto=SECRET"), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(run(failing("throw")), Refused("--motto was a secret with the hash"));
}

TEST_F(Restarting, AnotherFlagIsRefusedByNameAfterACrashAndHandledAfterACleanStop) {
  ASSERT_EQ(run(failing("throw", {"--ticks", "20", "--speed", "0.5"})).exit_code, 1);
  EXPECT_THAT(run(failing("throw", {"--ticks", "0", "--speed", "2"})),
              Refused("--speed was 0.5 and is now 2"));
  EXPECT_THAT(run(failing("throw", {"--replay"})), Refused("--speed was 0.5 and is now 1"));
  // Neither the spelling nor an output counts.
  EXPECT_THAT(run(failing("throw", {"--ticks", "0", "--speed", "+0.50", "--diary", folder.path("diary")})),
              Succeeded());
  const Finished patched = run(failing("none"));
  EXPECT_THAT(patched, Succeeded());
  EXPECT_THAT(patched.errors, HasSubstr(R"(--mishap was "throw" and is now "none")"));
}

TEST_F(Restarting, AServedWorldDrawsItsSeedUnlessGivenOneAndKeepsIt) {
  const auto served_seed = [](const Words& more) {
    return report_of(joined({WALKERS_PROGRAM, "--mishap", "end", "--http-port", "0"}, more)).json("seed");
  };
  const std::string drawn = served_seed({"--world", file});
  EXPECT_NE(drawn, "1");
  EXPECT_NE(served_seed({}), drawn);
  EXPECT_EQ(served_seed({"--seed", "1"}), "1");
  const Finished resumed =
      run({WALKERS_PROGRAM, "--world", file, "--ticks", "9", "--seed", "2", "--report", "-"});
  EXPECT_EQ(Report{resumed.output}.json("seed"), drawn);
  EXPECT_THAT(resumed.errors, HasSubstr("--seed is ignored"));
}

}  // namespace
}  // namespace support
