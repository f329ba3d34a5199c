#include "server/walkers.hpp"

namespace support {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using Reporting = WalkersTest;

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

TEST_F(Reporting, TheReportHasTheGamesOwnFlagsWithTheirDefaults) {
  const Report seen = report({"--ticks", "1", "--speed", "-0.1", "--victims", "-2", "--diary", "d.txt"});
  EXPECT_EQ(seen.json("flags/walkers"), "64");
  EXPECT_EQ(seen.json("flags/speed"), "-0.1");
  EXPECT_EQ(seen.json("flags/victims"), "-2");
  EXPECT_EQ(seen.json("flags/verbose"), "false");
  EXPECT_EQ(seen.text("flags/motto"), "onward");
  EXPECT_EQ(seen.text("flags/diary"), "d.txt");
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

TEST_F(Reporting, ProgressLinesGoToAPipeOnRequest) {
  EXPECT_THAT(walkers({"--ticks", "7", "--progress", "lines"}).errors,
              ContainsRegex("^tick 1/7  entities 64  cells 1  [0-9.]+ ms/tick  simd [a-z0-9]+\n"));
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
