#pragma once

#include "storage/history.hpp"

#include <shardless/storage/save.hpp>

namespace shardless::storage {

/// Names all that a journal's ticks depend on besides the state and the inputs: the code, the world's options
/// and the assets. `code` is empty for the running program.
std::string build_of(const Game& game, const std::string& code,
                     const std::map<std::string, std::string>& flags = {});

/// The newest snapshot at or before the tick, if any. Of several at one tick, it prefers this build's.
const Snapshot* snapshot_for(std::span<const Snapshot> snapshots, std::uint64_t tick,
                             const std::string& build);

World restore_snapshot(const Game& game, Storage& storage, const Snapshot& snapshot,
                       const RunOptions& options, const RestoreOptions& restoring);

/// Takes a world through the ticks of a journal, and checks it against the hashes that were recorded.
class Playback {
 public:
  /// The segments follow on from `start`. It ends before the first that another build wrote.
  Playback(std::vector<StoredSegment> segments, std::uint64_t start, std::span<const Snapshot> snapshots,
           const std::string& build);

  std::uint64_t last_tick() const { return last_tick_; }
  /// The build that ran the ticks after `last_tick`, if there are any.
  const std::optional<std::string>& other_build() const { return other_build_; }
  bool has_faults() const { return has_faults_; }
  std::size_t hashes_verified() const { return verified_; }

  /// Throws `Error` if the world's tick has a recorded hash that the world has not.
  void verify(const World& world);
  void step(World& world);

 private:
  std::vector<StoredSegment> segments_;
  std::size_t next_segment_ = 0;
  Segment open_;
  std::size_t next_input_ = 0;
  std::map<std::uint64_t, std::string> hashes_;
  std::uint64_t last_tick_;
  std::optional<std::string> other_build_;
  bool has_faults_ = false;
  std::size_t verified_ = 0;
};

}  // namespace shardless::storage
