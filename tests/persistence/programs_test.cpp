#include <csignal>

#include "persistence/sqlite/database.hpp"
#include "support/polling.hpp"
#include "support/process_matchers.hpp"
#include "support/process_report.hpp"
#include "support/temporary_folder.hpp"

namespace support {
namespace {

using shardless::persistence::Database;
using testing::HasSubstr;

class PersistentPrograms : public testing::Test {
 protected:
  void expect_six_characters_with_one_sword_each(const Report& report) const {
    for (const char* count : {"characters", "swords", "distinct_accounts", "distinct_swords"})
      EXPECT_EQ(report.number(std::string{"result/"} + count), 6) << count;
    Database accounts{folder.path("accounts.db"), Database::Mode::existing, "accounts"};
    for (const std::string table : {"characters", "purchases"}) {
      EXPECT_EQ(accounts.number("SELECT count(*) FROM " + table), 6U) << table;
      EXPECT_EQ(accounts.number("SELECT count(DISTINCT subject) FROM " + table), 6U) << table;
    }
  }

  const TemporaryFolder folder;
  const std::string file = folder.path("world.db");
  const Words shop{SHOP_PROGRAM, "--world", file, "--accounts", folder.path("accounts.db")};
  const Words walkers{WALKERS_PROGRAM, "--world", file};
};

TEST_F(PersistentPrograms, ALoginServiceThatIsKilledInEachRequestLosesAndDoublesNothing) {
  for (int request = 0; request < 12; ++request) {
    for (const char* moment : {"--after-commit=false", "--after-commit"}) {
      Process process{joined(shop, {"--hang-at", "1", moment, "--cells", request % 2 == 0 ? "1" : "16"})};
      process.wait_for_output("hanging");
      process.send_signal(SIGKILL);
      ASSERT_EQ(process.wait().exit_code, -SIGKILL);
    }
  }
  expect_six_characters_with_one_sword_each(report_of(shop));
}

TEST_F(PersistentPrograms, NeitherCheckingLayoutsNorAReplayCallsAService) {
  const Report live = report_of(joined(shop, {"--check-layouts", "--hash-every", "1"}));
  EXPECT_EQ(live.number("result/calls"), 12);
  const Report replay = report_of(joined(shop, {"--replay", "--check-layouts"}));
  EXPECT_EQ(replay.number("result/calls"), 0);
  EXPECT_EQ(replay.text("state_hash"), live.text("state_hash"));
  expect_six_characters_with_one_sword_each(replay);
}

TEST_F(PersistentPrograms, ASecondProcessIsRefusedByAnyNameButMayReplayAndASignalEndsOnASnapshot) {
  Process first{walkers};
  first.wait_for_errors("serving");
  std::filesystem::create_symlink(file, folder.path("link.db"));
  EXPECT_THAT(run(joined(walkers, {"--ticks", "1"})), Refused("another process is running this world"));
  EXPECT_THAT(run({WALKERS_PROGRAM, "--world", folder.path("link.db"), "--ticks", "1"}),
              Refused("another process"));
  EXPECT_THAT(run(joined(walkers, {"--replay"})), Succeeded());
  first.send_signal(SIGTERM);
  EXPECT_THAT(first.wait(), Succeeded());
  EXPECT_THAT(run(joined(walkers, {"--ticks", "0"})).errors, HasSubstr("then 0 ticks of the journal"));
}

TEST_F(PersistentPrograms, AFullDiskIsOneLineAndTheWorldGoesOnOnceThereIsSpace) {
  const Words limited{"/bin/sh", "-c", "trap '' XFSZ; ulimit -f 1000; exec \"$@\"", "sh"};
  EXPECT_THAT(run(joined(joined(limited, walkers), {"--ticks", "1000000", "--recovery-seconds", "0.001"})),
              Failed("holds the world up to tick"));
  const Report resumed = report_of(joined(walkers, {"--ticks", "0"}));
  EXPECT_GT(resumed.number("ticks"), 0);
  EXPECT_EQ(resumed.text("state_hash"),
            report_of({WALKERS_PROGRAM, "--ticks", resumed.json("ticks")}).text("state_hash"));
}

TEST_F(PersistentPrograms, ACompressedTableIsWholeAfterKills) {
  const Words table{"--record-table", "--record-fields", "Position", "--record"};
  const std::string broken = folder.write("broken.csv.zst", "");
  const Words recording = joined(joined(walkers, table), {broken});
  for (const std::uintmax_t size : {100'000U, 300'000U, 600'000U}) {
    Process process{joined(recording, {"--ticks", "100000000", "--recovery-seconds", "0.002"})};
    wait_until("the recording to grow", [&] { return std::filesystem::file_size(broken) > size; });
    process.send_signal(SIGKILL);
    ASSERT_EQ(process.wait().exit_code, -SIGKILL);
  }
  const std::string ticks = report_of(joined(recording, {"--ticks", "0"})).json("ticks");
  ASSERT_THAT(run(joined(joined({WALKERS_PROGRAM, "--ticks", ticks}, table), {folder.path("unbroken.csv")})),
              Succeeded());
  const std::string rows = run({"/usr/bin/env", "zstd", "-dc", broken}).output;
  EXPECT_THAT(rows, testing::StartsWith("tick,entity,Position.x,Position.y,Position.z\n0,#"));
  EXPECT_TRUE(rows == folder.read("unbroken.csv"));
}

TEST_F(PersistentPrograms, FlagsThatMakeNoSenseTogetherAreRefused) {
  EXPECT_THAT(run(joined(walkers, {"--replay"})), Refused("no such file"));
  ASSERT_THAT(run(joined(walkers, {"--ticks", "5"})), Succeeded());
  EXPECT_THAT(run(joined(walkers, {"--ticks", "3"})).errors, testing::HasSubstr("no tick runs"));
  const std::string before = folder.read("world.db");
  EXPECT_THAT(run({WALKERS_PROGRAM, "--replay"}), Refused("--replay needs --world"));
  EXPECT_THAT(run(joined(walkers, {"--replay", "--ticks", "6"})), Refused("from tick 0 to 5"));
  EXPECT_THAT(run(joined(walkers, {"--replay", "--resume-before", "3"})), Refused("changes nothing"));
  EXPECT_THAT(run(joined(walkers, {"--record", file, "--record-fields", "Position"})),
              Refused("would overwrite"));
  EXPECT_THAT(run(joined(walkers, {"--record", folder.path("out.csv")})), Refused("--record-fields"));
  EXPECT_TRUE(folder.read("world.db") == before);
}

}  // namespace
}  // namespace support
