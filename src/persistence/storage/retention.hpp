#pragma once

#include "persistence/storage/history.hpp"

#include <shardless/storage/live_world.hpp>

namespace shardless::persistence {

/// The history that is past its retention, as `Storage::prune` takes it.
struct ExpiredHistory {
  std::vector<SnapshotId> snapshots;
  std::uint64_t journal_up_to = 0;
};

/// All but the newest `options.snapshots`, and the first of each of the last `options.hours` hours in which
/// any was saved. It goes by their order and not by their age, so a wall clock that is wrong or is stepped
/// counts as one more hour, and costs no more history than that.
ExpiredHistory find_expired(std::span<const Snapshot> snapshots, const KeepOptions& options);

}  // namespace shardless::persistence
