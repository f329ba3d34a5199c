#pragma once

#include <shardless/shardless.hpp>

#include "support/temporary_folder.hpp"
#include "world/support.hpp"

namespace shardless::test {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Adds its value to the `Count` of the entity that gets it.
struct Gift {
  int value = 0;
  static void describe(auto& field) { field("value", &Gift::value); }
};

/// Entities wander, give to those around them at once and to themselves later, and are tallied into the
/// global `Score`. A `Red` one gets a position that is not a number.
Game town();

/// What the outside sends to a `town` for its next tick: a gift, and in some ticks a spawn.
std::vector<WorldInput> inputs_for(const World& world);

/// Steps a `World` or a `LiveWorld` to the tick, with those inputs.
void play_to(std::uint64_t tick, World& world);
void play_to(std::uint64_t tick, LiveWorld& live);

/// The hash of a `town` that was played to the tick without a break.
std::string unbroken_hash(std::uint64_t tick);

/// Has a folder for one persistent world.
class WithWorldFile : public testing::Test {
 protected:
  /// Plays the `town` on to the tick. A crash leaves the ticks since the last snapshot in the journal alone.
  void stop_at(std::uint64_t tick) const;
  void crash_at(std::uint64_t tick) const;

  /// Makes the files those that a killed process leaves, with the log that SQLite had not yet folded in.
  void leave_a_log_at(std::uint64_t tick) const;

  std::vector<std::uint64_t> snapshot_ticks() const;
  /// Runs SQL on the world's file.
  void tamper(const std::string& sql) const;

  /// The error from resuming the file. It also expects that no file is changed or added.
  std::string refusal(const Game& game = town()) const;

  support::TemporaryFolder folder;
  const std::string file = folder.path("world.db");
  /// No snapshot is taken unasked, however slow the machine is.
  LiveOptions options{.run = one_cell, .keep = {.file = file, .recovery_seconds = 1e6, .build = "first"}};
};

}  // namespace shardless::test
