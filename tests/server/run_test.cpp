#include <csignal>
#include <thread>

#include "base/rate_limit.hpp"
#include "server/driver/pacer.hpp"
#include "server/report/tick_times.hpp"
#include "server/walkers.hpp"

namespace support {
namespace {

using namespace shardless::server;
using namespace std::chrono_literals;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

using Reporting = WalkersTest;
using Failing = WalkersTest;
using CheckLayouts = WalkersTest;

constexpr const char* endless = "1000000000000";

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST_F(Reporting, TheReportDescribesTheRun) {
  const Report seen = report({"--ticks", "200", "--cells", "16", "--speed", "5"});
  EXPECT_EQ(seen.number("ticks"), 200);
  EXPECT_EQ(seen.text("stopped_by"), "ticks");
  EXPECT_EQ(seen.number("entities"), 64);
  EXPECT_GT(seen.number("cells"), 4);
  EXPECT_EQ(seen.number("workers"), 1);
  EXPECT_EQ(seen.number("workers_wanted"), 1);
  EXPECT_EQ(seen.number("batches"), 0);
  EXPECT_EQ(seen.number("batch_bytes"), 0);
  EXPECT_GT(seen.number("handovers"), 64);
  EXPECT_EQ(seen.number("faults"), 0);
  EXPECT_THAT(seen.text("state_hash"), testing::MatchesRegex("[0-9a-f]{32}"));
  EXPECT_GT(seen.number("ms_per_tick"), 0);
  EXPECT_GT(seen.number("tick_median_ms"), 0);
  EXPECT_GE(seen.number("tick_p99_ms"), seen.number("tick_median_ms"));
  EXPECT_THAT(seen.number("peak_rss_mb"), testing::AllOf(testing::Gt(1), testing::Lt(1000)));
}

TEST_F(Reporting, OneCellStaysOneWithNoHandover) {
  const Report seen = report({"--ticks", "200", "--cells", "1", "--speed", "5"});
  EXPECT_EQ(seen.number("cells"), 1);
  EXPECT_EQ(seen.number("handovers"), 0);
}

TEST_F(Reporting, ZeroTicksReportsTheStart) {
  const Report seen = report({"--ticks", "0"});
  EXPECT_EQ(seen.number("ticks"), 0);
  EXPECT_EQ(seen.number("entities"), 64);
  EXPECT_EQ(seen.number("ms_per_tick"), 0);
}

TEST_F(Reporting, AnyResultMakesValidJson) {
  const Report seen = report({"--ticks", "2", "--motto", "\"a\"\n\xff"});
  EXPECT_EQ(seen.json("result/steps"), "128");
  EXPECT_EQ(seen.json("result/negative"), "-1");
  EXPECT_EQ(seen.json("result/not_finite"), "null");
  EXPECT_EQ(seen.text("result/flags/motto"), "\"a\"\n\ufffd");
}

TEST_F(Reporting, AReportOnStandardOutputSendsTheGamesPrintingToStandardError) {
  const Finished finished = one_tick({"--verbose", "--report", "-"});
  EXPECT_EQ(Report{finished.output}.number("ticks"), 1);
  EXPECT_THAT(finished.errors, testing::StartsWith("making the game\ntick 1\n"));
}

TEST_F(Reporting, AReportFileIsReplacedAndTheGameKeepsStandardOutput) {
  folder.write("r.json", std::string(10'000, 'x'));
  const Finished finished = one_tick({"--verbose", "--report", "r.json"});
  EXPECT_EQ(finished.output, "making the game\ntick 1\n");
  const std::string hash = Report{folder.read("r.json")}.text("state_hash");
  EXPECT_THAT(finished.errors, HasSubstr("reached tick 1: entities 64"));
  EXPECT_THAT(finished.errors, HasSubstr("state hash " + hash));
}

TEST_F(Failing, ASystemsMistakeNamesTheTickSystemAndEntity) {
  const std::string place = "walkers: tick 5, system 'walk', entity " + first_walker() + ": ";
  EXPECT_THAT(walkers({"--ticks", "9", "--mishap", "throw"}), Failed(place + "tripped\\nand fell"));
  EXPECT_THAT(walkers({"--ticks", "9", "--mishap", "nan", "--report", "r.json"}), Failed(place));
  EXPECT_FALSE(folder.has("r.json"));
}

TEST_F(Failing, BadInputThatTheGameFindsExitsWithTwo) {
  EXPECT_THAT(one_tick({"--mishap", "bad-input"}), Refused("walkers: the map is torn"));
}

TEST_F(Failing, AMistakeInTheGamesOptionsExitsWithOne) {
  EXPECT_THAT(one_tick({"--tick-hz", "1e-10"}), Failed("WorldOptions::tick_hz is 1e-10"));
}

TEST_F(Failing, AFailureAfterTheLastTickStillLeavesTheReport) {
  const Finished finished = one_tick({"--mishap", "bad-finish", "--report", "-"});
  EXPECT_EQ(finished.exit_code, 1);
  EXPECT_THAT(finished.errors, testing::EndsWith("walkers: the diary is lost\n"));
  EXPECT_EQ(Report{finished.output}.number("result/steps"), 64);
}

TEST_F(Failing, AFullDiskIsAFailure) {
  const Finished finished = one_tick({"--report", "/dev/full"});
  EXPECT_EQ(finished.exit_code, 1);
  EXPECT_THAT(finished.errors, HasSubstr("cannot write the report to /dev/full: No space left on device"));
}

TEST_F(CheckLayouts, PassesAGameThatKeepsThePromiseAndChangesNoResult) {
  const Finished finished = walkers({"--ticks", "50", "--check-layouts", "--report", "-"});
  ASSERT_THAT(finished, Succeeded());
  EXPECT_THAT(finished.errors, HasSubstr("one cell and many agreed at every tick"));
  const Report seen{finished.output};
  EXPECT_GT(seen.number("handovers"), 0);
  EXPECT_EQ(seen.text("state_hash"), report({"--ticks", "50"}).text("state_hash"));
}

TEST_F(CheckLayouts, NamesTheTickEntityAndFieldAtWhichAGameBreaksThePromise) {
  const Words game{"--ticks", "50", "--mishap", "count-the-cell", "--mishap-tick", "20"};
  const std::string difference =
      "layouts differ at tick 20: entity " + first_walker() + ": Walker.company is 64 with one cell and ";
  for (const char* cells : {"auto", "1", "16"}) {
    EXPECT_THAT(walkers(joined(game, {"--check-layouts", "--cells", cells})), Failed(difference)) << cells;
  }
}

class Stopping : public WalkersTest {
 protected:
  /// It ended between two ticks, in the state that a run to that tick reaches.
  void expect_clean_stop(const Finished& finished) const {
    ASSERT_THAT(finished, Succeeded());
    const Report seen{folder.read("r.json")};
    EXPECT_EQ(seen.text("stopped_by"), "signal");
    EXPECT_THAT(finished.errors, HasSubstr("stopped at tick " + seen.json("ticks")));
    EXPECT_EQ(seen.text("state_hash"),
              report({"--ticks", seen.json("ticks"), "--seed", seen.json("seed")}).text("state_hash"));
  }

  const Words game = command({"--verbose", "--report", folder.path("r.json")});
};

TEST_F(Stopping, ASignalEndsARunCleanlyWhetherItServesOrRunsFlatOut) {
  for (const int signal : {SIGINT, SIGTERM}) {
    for (const Words& pace : {Words{}, Words{"--ticks", endless}}) {
      Process process{joined(game, pace)};
      process.wait_for_output("tick 3\n");
      process.send_signal(signal);
      expect_clean_stop(process.wait());
    }
  }
}

TEST_F(Stopping, CtrlCInATerminalEndsARunCleanly) {
  Process process{game, {.terminal_columns = 80}};
  process.wait_for_output("tick 3\n");
  process.type("\x03");
  expect_clean_stop(process.wait());
}

TEST_F(Stopping, ASignalDoesNotWaitForADistantTick) {
  Process process{joined(game, {"--tick-hz", "0.0001"})};
  process.wait_for_output("tick 1\n");
  process.send_signal(SIGTERM);
  EXPECT_THAT(process.wait(), Succeeded());
  EXPECT_EQ(Report{folder.read("r.json")}.number("ticks"), 1);
}

TEST_F(Stopping, ALaterSignalKillsAGameThatHangs) {
  Process process{joined(game, {"--mishap", "hang"})};
  process.wait_for_output("hanging");
  for (int attempt = 0; attempt < 600 && process.running(); ++attempt) {
    process.send_signal(SIGINT);
    std::this_thread::sleep_for(100ms);
  }
  EXPECT_EQ(process.wait().exit_code, -SIGINT);
}

class Serving : public WalkersTest {
 protected:
  /// At 100 ticks a second. The report goes to r.json.
  Finished serve_past(int tick, const Words& flags, const ProcessOptions& options = {}) const {
    Process process{joined(command(flags), {"--verbose", "--report", folder.path("r.json")}), options};
    process.wait_for_output("tick " + std::to_string(tick) + "\n");
    process.send_signal(SIGTERM);
    return process.wait();
  }

  static ProcessOptions terminal(const std::string& kind, unsigned short columns = 80) {
    return {.environment = {"TERM=" + kind}, .terminal_columns = columns};
  }

  /// A served world is never ahead of the clock, so this tick comes after a progress line is due.
  static constexpr int after_a_second = 105;
};

TEST_F(Serving, AWorldOutlivesAPositionThatIsNotANumber) {
  const Finished finished = serve_past(10, {"--mishap", "nan", "--seed", "1"});
  ASSERT_THAT(finished, Succeeded());
  const Report seen{folder.read("r.json")};
  EXPECT_THAT(finished.errors,
              HasSubstr("tick 5: entity " + first_walker() + " is set aside after system 'walk'"));
  EXPECT_EQ(seen.number("faults"), 1);
  EXPECT_EQ(seen.number("result/steps"), 63 * seen.number("ticks"));
  EXPECT_EQ(seen.number("entities"), 64);
}

TEST_F(Serving, AFloodOfFaultsIsCountedAndLoggedOnlyInPart) {
  const Finished finished = serve_past(10, {"--mishap", "nan", "--victims", "50"});
  EXPECT_EQ(occurrences(finished.errors, "is set aside"), 10);
  EXPECT_THAT(finished.errors, HasSubstr("40 more faults were not shown"));
  EXPECT_EQ(Report{folder.read("r.json")}.number("faults"), 50);
}

TEST_F(Serving, AWorldOutlivesAnEntityThatThrows) {
  const Finished finished = serve_past(10, {"--mishap", "throw", "--seed", "1"});
  ASSERT_THAT(finished, Succeeded());
  EXPECT_THAT(finished.errors, HasSubstr("tick 5: entity " + first_walker() +
                                         " loses its tick after system 'walk': tripped\\nand fell"));
  const Report seen{folder.read("r.json")};
  EXPECT_EQ(seen.number("result/steps"), (64 * seen.number("ticks")) - 1);
}

TEST_F(Serving, AThrowWithNothingToBlameOrABadStartEndsTheRun) {
  EXPECT_THAT(walkers({"--mishap", "stuck"}).errors,
              HasSubstr("walkers: tick 5, system 'ponder': lost in thought"));
  EXPECT_THAT(walkers({"--mishap", "nan-at-start"}), Failed("tick 0, system 'on_start'"));
}

TEST_F(Serving, MessagesThatNothingReadsAreLoggedOnceForEachType) {
  const std::string errors = serve_past(10, {"--mishap", "unread"}).errors;
  EXPECT_THAT(errors, HasSubstr("tick 2: nothing read 64 News"));
  EXPECT_EQ(occurrences(errors, "nothing read"), 1);
}

TEST_F(Serving, TicksThatOverrunAreWarnedOf) {
  EXPECT_THAT(serve_past(3, {"--tick-hz", "1e9"}).errors, HasSubstr("the world runs slower than real time"));
}

TEST_F(Serving, ATerminalShowsAProgressLineThatFitsAndIsErasedAtTheEnd) {
  const std::string screen = serve_past(after_a_second, {}, terminal("xterm", 30)).errors;
  EXPECT_THAT(screen, ContainsRegex("\rtick [0-9]+  entities 64  cell"));
  EXPECT_THAT(screen, ContainsRegex("\rtick [^\x1b]{24}\x1b"));
  EXPECT_THAT(screen, HasSubstr("\r\x1b[Kstopped at tick"));
}

TEST_F(Serving, APipeShowsNoProgress) {
  const std::string errors = serve_past(after_a_second, {}, {.environment = {"TERM=xterm"}}).errors;
  EXPECT_THAT(errors, HasSubstr("stopped at tick"));
  EXPECT_THAT(errors, Not(ContainsRegex("  entities|\r|\x1b")));
}

TEST_F(Serving, ADumbTerminalShowsNoProgress) {
  EXPECT_THAT(serve_past(after_a_second, {}, terminal("dumb")).errors, Not(ContainsRegex("  entities|\x1b")));
}

TEST_F(Serving, ProgressCanBeTurnedOff) {
  EXPECT_THAT(serve_past(after_a_second, {"--progress", "off"}, terminal("xterm")).errors,
              Not(HasSubstr("  entities")));
}

TEST_F(Reporting, ProgressLinesGoToAPipeOnRequest) {
  EXPECT_THAT(walkers({"--ticks", "7", "--progress", "lines"}).errors,
              ContainsRegex("^tick 1/7  entities 64  cells 1  [0-9.]+ ms/tick  simd [a-z0-9]+\n"));
}

TEST(Pacer, KeepsToTheRateAndNeverMakesUpLostTime) {
  const SteadyClock::time_point start{};
  Pacer pacer{10, start};
  pacer.finish_tick(start + 30ms);
  EXPECT_EQ(pacer.due(), start + 100ms);
  pacer.finish_tick(start + 550ms);
  EXPECT_EQ(pacer.due(), start + 550ms);
  pacer.finish_tick(start + 551ms);
  EXPECT_EQ(pacer.due(), start + 650ms);
}

TEST(RateLimit, AdmitsItsShareInEachWindow) {
  shardless::RateLimit limit{2, 10s};
  std::string admitted;
  for (const int second : {0, 1, 2, 9, 10, 11, 12}) {
    admitted += limit.admit(SteadyClock::time_point{std::chrono::seconds{second}}) ? 'y' : 'n';
  }
  EXPECT_EQ(admitted, "yynnyyn");
}

TEST(TickTimes, TheMeanIsExactAndQuantilesAreWithinHalfAPercent) {
  TickTimes times;
  for (int ms = 1000; ms >= 1; --ms) times.add(Milliseconds{ms});
  EXPECT_EQ(times.mean_ms(), 500.5);
  EXPECT_NEAR(times.quantile_ms(0.5), 500, 2.5);
  EXPECT_NEAR(times.quantile_ms(0.99), 990, 4.95);
}

TEST_F(Reporting, AGameCanEndItsOwnRunWhetherItServesOrRunsFlatOut) {
  for (const Words& mode : {Words{}, Words{"--ticks", "100"}, Words{"--ticks", "100", "--check-layouts"}}) {
    const Report ended = report(joined(mode, {"--mishap", "end"}));
    EXPECT_EQ(ended.text("stopped_by"), "game");
    EXPECT_EQ(ended.number("ticks"), 5);
    EXPECT_EQ(ended.number("result/steps"), 5 * 64);
  }
}

}  // namespace
}  // namespace support
