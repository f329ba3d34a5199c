// Real programs that the system, or a service, would keep from ending cleanly.

#include <csignal>

#include "support/process_matchers.hpp"
#include "support/process_report.hpp"
#include "support/temporary_folder.hpp"

namespace support {
namespace {

class CleanShutdown : public testing::Test {
 protected:
  Words under(const std::string& limit, const Words& flags) const {
    return joined({"/bin/sh", "-c", "ulimit " + limit + "; exec \"$@\"", "sh", WALKERS_PROGRAM}, flags);
  }
  void expect_it_ended_on_a_snapshot() const {
    EXPECT_THAT(run({WALKERS_PROGRAM, "--world", "w.db", "--ticks", "0"}, here).errors,
                testing::HasSubstr("then 0 ticks of the journal"));
  }

  const TemporaryFolder folder;
  const ProcessOptions here{.folder = folder.path()};
};

TEST_F(CleanShutdown, ASignalEndsOnASnapshotWhileACallHangsAndTheLogNamesTheCall) {
  const Words shop{SHOP_PROGRAM, "--world", "w.db", "--accounts", "accounts.db"};
  Process process{joined(shop, {"--hang-at", "1", "--after-commit"}), here};
  process.wait_for_output("hanging");
  process.send_signal(SIGTERM);
  const Finished stopped = process.wait();
  EXPECT_THAT(stopped, Succeeded());
  EXPECT_THAT(stopped.errors, testing::HasSubstr("service 'accounts' has not returned from Login"));

  const Finished resumed = run(joined(shop, {"--report", "-"}), here);
  EXPECT_THAT(resumed.errors, testing::HasSubstr("then 0 ticks of the journal"));
  EXPECT_EQ(Report{resumed.output}.number("result/distinct_accounts"), 6);
}

TEST_F(CleanShutdown, ALimitOnFileSizeIsAFailedWriteThatNamesTheFile) {
  EXPECT_THAT(
      run(under("-f 1000", {"--world", "w.db", "--ticks", "1000000", "--recovery-seconds", "0.001"}), here),
      Failed("w.db holds the world up to tick"));
  EXPECT_THAT(
      run(under("-f 1", {"--record", "r.csv", "--record-fields", "Position", "--ticks", "100"}), here),
      Failed("cannot write r.csv: File too large"));
}

TEST_F(CleanShutdown, ARecordingWhoseReaderHasGoneIsAFailedWrite) {
  const Finished finished =
      run({"/bin/sh", "-c",
           "\"$0\" --record /dev/stdout --record-fields Position --ticks 1000000 | head -c 1 >/dev/null",
           WALKERS_PROGRAM});
  EXPECT_THAT(finished.errors, testing::HasSubstr("cannot write /dev/stdout: Broken pipe"));
}

TEST_F(CleanShutdown, AHangUpOrTheLimitOnCpuTimeEndsOnASnapshot) {
  for (const int signal : {SIGHUP, SIGXCPU}) {
    // The tests may themselves run under nohup.
    Process process{
        {"/usr/bin/env", "--default-signal", WALKERS_PROGRAM, "--world", "w.db", "--http-port", "0"}, here};
    process.wait_for_errors("serving");
    process.send_signal(signal);
    const Finished finished = process.wait();
    EXPECT_EQ(finished.exit_code, signal == SIGHUP ? 0 : 1);
    EXPECT_EQ(finished.errors.find("limit on CPU time") != std::string::npos, signal == SIGXCPU);
    expect_it_ended_on_a_snapshot();
  }
}

TEST_F(CleanShutdown, UnderNohupAHangUpStaysIgnored) {
  Process process{{"/usr/bin/env", "--ignore-signal=HUP", WALKERS_PROGRAM, "--http-port", "0"}, here};
  process.wait_for_errors("serving");
  const Finished mask =
      run({"/bin/sed", "-n", "s/^SigIgn://p", "/proc/" + std::to_string(process.id()) + "/status"});
  EXPECT_EQ(std::stoull(mask.output, nullptr, 16) >> (SIGHUP - 1) & 1U, 1U);
}

}  // namespace
}  // namespace support
