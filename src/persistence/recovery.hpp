#pragma once

#include "persistence/checkpointer.hpp"
#include "persistence/pipeline/pipeline.hpp"
#include "persistence/recording/recorder.hpp"

namespace shardless::persistence {

struct Recovered {
  World world;
  Checkpointer::Start start;
  /// Those that were stored for a tick that has not run. They have not been submitted.
  std::vector<WorldInput> pending;
};

/// Restores the last snapshot and replays the journal, or returns none if the storage has no world yet. It
/// writes only once the world is back, and only to drop what the options say to drop. The pipeline has a
/// backend, and no checkpointer.
std::optional<Recovered> recover(const Game& game, Storage& storage, const LiveOptions& options,
                                 const Pipeline& pipeline);

/// The values of `KeepOptions::resume_before` that have acted on the world with these snapshots.
std::set<std::uint64_t> ticks_resumed_before(Storage& storage, std::span<const Snapshot> snapshots);

}  // namespace shardless::persistence
