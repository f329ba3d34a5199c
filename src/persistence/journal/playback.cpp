#include "persistence/journal/playback.hpp"

#include "persistence/snapshot/snapshot.hpp"

#include <fmt/format.h>

namespace shardless::persistence {
namespace {

/// Moves `next` past them, and past any of the ticks before the snapshot that the playback starts from.
template <class Entry>
std::vector<Entry> take_entries_of(std::uint64_t tick, std::vector<Entry>& entries, std::size_t& next) {
  std::vector<Entry> taken;
  for (; next < entries.size() && entries[next].tick <= tick; ++next) {
    if (entries[next].tick == tick) taken.push_back(std::move(entries[next]));
  }
  return taken;
}

}  // namespace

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
    : segments_(std::move(segments)), last_tick_(start), last_verified_tick_(start) {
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

void Playback::verify(const World& world) {
  const auto recorded = hashes_.find(world.tick());
  if (recorded == hashes_.end()) return;
  if (const std::string hash = world.state_hash(); hash != recorded->second) {
    throw HashMismatch(fmt::format(
        "the replay has the state hash {} at tick {}, but {} was recorded; the game steps outside "
        "the promise, or depends on something that has changed, such as a file or a shared library",
        hash, world.tick(), recorded->second));
  }
  ++verified_;
  last_verified_tick_ = world.tick();
}

TickRecord Playback::take_inputs(World& world) {
  const std::uint64_t tick = world.tick() + 1;
  if (open_.last_tick < tick) {
    open_ = open_segment(segments_.at(next_segment_++));
    next_input_ = next_gateway_record_ = 0;
  }
  TickRecord record{take_entries_of(tick, open_.inputs, next_input_),
                    take_entries_of(tick, open_.gateways, next_gateway_record_)};
  for (const WorldInput& input : record.inputs) world.submit(input);
  return record;
}

}  // namespace shardless::persistence
