#pragma once

#include "persistence/build_id.hpp"

#include <shardless/storage/save.hpp>

namespace shardless::persistence {

/// The newest snapshot at or before the tick, if any. Of several at one tick, it prefers this build's.
const Snapshot* snapshot_for(std::span<const Snapshot> snapshots, std::uint64_t tick,
                             const std::string& build);

World restore_snapshot(const Game& game, Storage& storage, const Snapshot& snapshot,
                       const RunOptions& options, const RestoreOptions& restoring);

/// Takes a world through the ticks of a journal, and checks it against the hashes that were recorded.
class Playback {
 public:
  /// The segments follow on from `start`. It ends before the first that another build wrote, or at `limit`.
  Playback(std::vector<StoredSegment> segments, std::uint64_t start, std::span<const Snapshot> snapshots,
           const std::string& build, std::uint64_t limit = UINT64_MAX);

  std::uint64_t last_tick() const { return last_tick_; }
  /// The build that ran the ticks after `last_tick`, if there are any.
  const std::optional<std::string>& other_build() const { return other_build_; }
  const std::set<std::uint64_t>& resumed_before() const { return resumed_before_; }
  std::size_t hashes_verified() const { return verified_; }

  /// Says what is wrong if the world's tick has a recorded hash that the world has not.
  std::optional<std::string> check(const World& world);
  void step(World& world);

 private:
  std::vector<StoredSegment> segments_;
  std::size_t next_segment_ = 0;
  Segment open_;
  std::size_t next_input_ = 0;
  std::map<std::uint64_t, std::string> hashes_;
  std::uint64_t last_tick_;
  std::optional<std::string> other_build_;
  std::set<std::uint64_t> resumed_before_;
  std::size_t verified_ = 0;
};

}  // namespace shardless::persistence
