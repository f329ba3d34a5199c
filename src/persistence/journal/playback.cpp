#include "persistence/journal/playback.hpp"

#include "persistence/snapshot/snapshot.hpp"

#include <fmt/core.h>

namespace shardless::persistence {

const Snapshot* snapshot_for(std::span<const Snapshot> snapshots, std::uint64_t tick,
                             const std::string& build) {
  const auto rank = [&](const Snapshot& snapshot) {
    return std::tuple{snapshot.manifest.tick, snapshot.manifest.build == build, snapshot.id};
  };
  const Snapshot* best = nullptr;
  for (const Snapshot& snapshot : snapshots) {
    if (snapshot.manifest.tick <= tick && (best == nullptr || rank(snapshot) > rank(*best))) best = &snapshot;
  }
  return best;
}

World restore_snapshot(const Game& game, Storage& storage, const Snapshot& snapshot,
                       const RunOptions& options, const RestoreOptions& restoring) {
  const auto block = [&](std::uint64_t index) { return read_block(storage, snapshot, index); };
  return WorldAccess::restore(
      read_snapshot(std::make_shared<const Plan>(game.definition()), snapshot.manifest, block, restoring),
      options);
}

Playback::Playback(std::vector<StoredSegment> segments, std::uint64_t start,
                   std::span<const Snapshot> snapshots, const std::string& build, std::uint64_t limit)
    : segments_(std::move(segments)), last_tick_(start) {
  for (const StoredSegment& stored : segments_) {
    const Segment segment = open_segment(stored);
    const std::uint64_t last = std::min(stored.last_tick, limit);
    resumed_before_.insert(segment.resumed_before.begin(), segment.resumed_before.end());
    if (!runs_alike(segment.build, build, last_tick_ + 1, last)) {
      other_build_ = segment.build;
      break;
    }
    last_tick_ = last;
    hashes_.insert(segment.hashes.begin(), segment.hashes.end());
  }
  for (const auto& [id, manifest] : snapshots) {
    if (is_same_game(manifest.build, build)) hashes_.emplace(manifest.tick, manifest.state_hash);
  }
}

std::optional<std::string> Playback::check(const World& world) {
  const auto recorded = hashes_.find(world.tick());
  if (recorded == hashes_.end()) return std::nullopt;
  if (const std::string hash = world.state_hash(); hash != recorded->second) {
    return fmt::format(
        "the replay has the state hash {} at tick {}, but {} was recorded; the game steps outside "
        "the promise, or depends on something that has changed, such as a file or a shared library",
        hash, world.tick(), recorded->second);
  }
  ++verified_;
  return std::nullopt;
}

void Playback::step(World& world) {
  const std::uint64_t tick = world.tick() + 1;
  if (open_.last_tick < tick) {
    open_ = open_segment(segments_.at(next_segment_++));
    next_input_ = 0;
  }
  for (; next_input_ < open_.inputs.size() && open_.inputs[next_input_].tick <= tick; ++next_input_) {
    if (open_.inputs[next_input_].tick == tick) world.submit(open_.inputs[next_input_]);
  }
  world.step();
}

}  // namespace shardless::persistence
