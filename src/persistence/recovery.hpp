#pragma once

#include "persistence/checkpointer.hpp"
#include "persistence/recording/recorder.hpp"

namespace shardless::persistence {

struct Recovered {
  World world;
  Checkpointer::Start start;
  /// Those that were stored for a tick that has not run. They have not been submitted.
  std::vector<WorldInput> pending;
};

/// Restores the last snapshot and replays the journal, or returns none if the storage has no world yet. It
/// writes only once the world is back, and only to drop what the options say to drop. `recorder` may be null.
std::optional<Recovered> recover(const Game& game, Storage& storage, WorldBackend& backend,
                                 const LiveOptions& options, Recorder* recorder);

/// The values of `KeepOptions::resume_before` that have acted on the world with these snapshots.
std::set<std::uint64_t> ticks_resumed_before(Storage& storage, std::span<const Snapshot> snapshots);

}  // namespace shardless::persistence
