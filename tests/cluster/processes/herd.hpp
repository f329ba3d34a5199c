#pragma once

#include "support/polling.hpp"
#include "support/process_matchers.hpp"
#include "support/process_report.hpp"
#include "support/temporary_folder.hpp"

#include <csignal>
#include <deque>

namespace support {

using testing::HasSubstr;
using testing::Not;

/// Runs processes of the game in herd/main.cpp, and follows the cluster by what they print. A loaded machine
/// can cost any of them its lease, so no test counts on the number of an epoch.
class HerdTest : public testing::Test {
 protected:
  struct Start {
    /// See the game.
    std::string quirk{};
    /// Goes before the command.
    Words wrapper{};
    std::string program = HERD_PROGRAM;
    unsigned short terminal_columns = 0;
  };

  void TearDown() override;

  /// In the folder, which is also where its temporary files go.
  Process& start(const Words& flags, const Start& how);
  Process& start(const Words& flags) { return start(flags, {}); }

  /// Of any process.
  void wait_for_log(const std::string& text) const;
  /// Until the latest epoch has this many workers, and has run ticks that none had run before the call.
  void wait_for_progress_on(int workers) const;
  /// Until one epoch with at least this many workers has lasted for that many ticks.
  void wait_to_settle_on(int workers, int ticks) const;
  /// Of the latest epoch.
  int worker_count() const;
  /// The same game as another build.
  std::string other_build() const;

  /// What all have logged, and what all have said.
  std::string log() const;
  std::string output() const;
  /// The id of the process that coordinates the latest epoch.
  int coordinator_id() const;
  /// These are among those that `start` has started, and still run.
  Process& coordinator();
  Process& follower();

  /// Has the workers leave one by one, and returns the report of the last.
  Report stop_one_by_one();
  /// Of a process that must end with success.
  Report report_at_end(Process& process) const;
  /// Compares with a run of one process to the same tick.
  static void expect_unbroken(const Report& report);

  TemporaryFolder folder;

 private:
  std::deque<Process> processes_;
};

}  // namespace support
