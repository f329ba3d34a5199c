#pragma once

#include "persistence/build_id.hpp"
#include "persistence/pipeline/pipeline.hpp"

#include <shardless/storage/save.hpp>

namespace shardless::persistence {

/// The newest snapshot at or before the tick, if any. Of several at one tick, it prefers this build's.
const Snapshot* snapshot_for(std::span<const Snapshot> snapshots, std::uint64_t tick,
                             const std::string& build);

World restore_snapshot(const Game& game, Storage& storage, const Snapshot& snapshot,
                       const RunOptions& options, const RestoreOptions& restoring);

/// A replayed world lacks the state hash that was recorded for its tick.
class HashMismatch : public Error {
 public:
  using Error::Error;
};

/// Gives a world the inputs of a journal, and checks it against the hashes that were recorded.
class Playback final : public InputSource {
 public:
  /// The segments follow on from `start`. It ends before the first that another build wrote, or at `limit`.
  Playback(std::vector<StoredSegment> segments, std::uint64_t start, std::span<const Snapshot> snapshots,
           const std::string& build, std::uint64_t limit = UINT64_MAX);

  std::uint64_t last_tick() const { return last_tick_; }
  /// The build that ran the ticks after `last_tick`, if there are any.
  const std::optional<std::string>& other_build() const { return other_build_; }
  const std::set<std::uint64_t>& resumed_before() const { return resumed_before_; }
  std::size_t hashes_verified() const { return verified_; }
  /// The last tick whose hash was verified, or else `start`.
  std::uint64_t last_verified_tick() const { return last_verified_tick_; }

  TickRecord take_inputs(World& world) override;
  /// Throws `HashMismatch`.
  void verify(const World& world) override;

 private:
  std::vector<StoredSegment> segments_;
  std::size_t next_segment_ = 0;
  Segment open_;
  std::size_t next_input_ = 0;
  std::size_t next_gateway_record_ = 0;
  std::map<std::uint64_t, std::string> hashes_;
  std::uint64_t last_tick_;
  std::uint64_t last_verified_tick_;
  std::optional<std::string> other_build_;
  std::set<std::uint64_t> resumed_before_;
  std::size_t verified_ = 0;
};

}  // namespace shardless::persistence
