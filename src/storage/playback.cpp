#include "storage/playback.hpp"

#include "storage/files.hpp"
#include "storage/snapshot.hpp"

#include <fmt/core.h>

namespace shardless::storage {

std::string build_of(const Game& game, const std::string& code,
                     const std::map<std::string, std::string>& flags) {
  const WorldOptions& world = game.definition().world;
  ByteWriter rules;
  encode(rules, std::array{world.dimensions, static_cast<int>(world.edges)});
  encode(rules, std::array{world.reach, world.tick_hz, world.attachment_reach});
  encode(rules, world.bounds);
  encode(rules, flags);
  for (const auto& resource : game.definition().resources) encode(rules, resource.content_hash);
  for (const auto& system : game.definition().systems) encode(rules, system.name);
  for (const auto& layer : game.definition().layers)
    encode(rules, std::pair{layer.options.every, layer.options.reach});
  return fmt::format("{}-{:08x}", code.empty() ? program_hash() : code, content_hash(rules.bytes()) >> 32U);
}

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
                   std::span<const Snapshot> snapshots, const std::string& build)
    : segments_(std::move(segments)), last_tick_(start) {
  for (const StoredSegment& stored : segments_) {
    const Segment segment = open_segment(stored);
    if (segment.build != build) {
      other_build_ = segment.build;
      break;
    }
    last_tick_ = stored.last_tick;
    has_faults_ = has_faults_ || segment.has_faults;
    hashes_.insert(segment.hashes.begin(), segment.hashes.end());
  }
  for (const auto& [id, manifest] : snapshots) {
    if (manifest.build == build) hashes_.emplace(manifest.tick, manifest.state_hash);
  }
}

void Playback::verify(const World& world) {
  const auto recorded = hashes_.find(world.tick());
  if (recorded == hashes_.end()) return;
  if (const std::string hash = world.state_hash(); hash != recorded->second) {
    throw Error(fmt::format(
        "the replay has the state hash {} at tick {}, but {} was recorded; the game steps outside "
        "the promise, or was run with other flags",
        hash, world.tick(), recorded->second));
  }
  ++verified_;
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

}  // namespace shardless::storage
