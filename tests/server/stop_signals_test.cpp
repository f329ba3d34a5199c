#include "server/walkers.hpp"
#include "support/polling.hpp"

#include <csignal>

namespace support {
namespace {

using testing::HasSubstr;

constexpr const char* endless = "1000000000000";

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
  wait_until("the game to die", [&] {
    process.send_signal(SIGINT);
    return !process.running();
  });
  EXPECT_EQ(process.wait().exit_code, -SIGINT);
}

}  // namespace
}  // namespace support
