#pragma once

#include "support/process_matchers.hpp"
#include "support/process_report.hpp"
#include "support/temporary_folder.hpp"

namespace support {

/// Runs the game in game/main.cpp, in a folder of its own.
class WalkersTest : public testing::Test {
 protected:
  static Words command(const Words& flags) { return joined({WALKERS_PROGRAM}, flags); }

  Finished walkers(const Words& flags) const { return run(command(flags), {.folder = folder.path()}); }
  Report report(const Words& flags) const { return report_of(command(flags), {.folder = folder.path()}); }

  /// The same with `--ticks 1` first, so that a mistake that is wrongly accepted does not serve for ever.
  Finished one_tick(const Words& flags) const { return walkers(joined({"--ticks", "1"}, flags)); }

  /// The id of the walker that mishaps strike first.
  std::string first_walker() const { return report({"--ticks", "0"}).text("result/first_walker"); }

  TemporaryFolder folder;
};

}  // namespace support
