#include "storage/location.hpp"
#include "storage/playback.hpp"
#include "storage/recorder.hpp"

#include <shardless/storage/replay.hpp>

#include <fmt/core.h>

namespace shardless {
namespace {

/// The first snapshot after which no other build has run a tick.
std::uint64_t earliest_playable(storage::Storage& storage, std::span<const storage::Snapshot> snapshots,
                                const std::string& build) {
  std::uint64_t earliest = snapshots.front().manifest.tick;
  std::string other;
  for (const storage::StoredSegment& stored : storage::read_journal(storage, earliest)) {
    const storage::Segment segment = storage::open_segment(stored);
    other = segment.build == build ? "" : segment.build;
    if (!other.empty()) earliest = segment.last_tick;
  }
  if (!other.empty()) {
    throw InputError(fmt::format(
        "its last ticks were run by build {}, and this is {}; replay with that build and the same flags",
        other, build));
  }
  return earliest;
}

}  // namespace

struct Replay::Parts {
  Parts(const Game& game, const std::string& location, const ReplayOptions& options) {
    if (!options.record.file.empty()) recorder.emplace(game, options.record);
    const auto source = storage::open_location(location, options.nats);
    const std::uint64_t from =
        storage::naming_file(source->name(), [&] { return open(game, *source, options); });
    playback->verify(*world);
    while (world->tick() < from) advance();
    if (recorder) recorder->start(*world);
  }

  /// Returns the tick to start at.
  std::uint64_t open(const Game& game, storage::Storage& source, const ReplayOptions& options) {
    const std::vector<storage::Snapshot> snapshots = storage::list_snapshots(source);
    if (snapshots.empty()) throw InputError("it holds no snapshot");
    const std::string build = storage::build_of(game, options.build);
    const std::uint64_t from = options.from ? *options.from : earliest_playable(source, snapshots, build);
    const storage::Snapshot* snapshot = storage::snapshot_for(snapshots, from, build);
    if (snapshot == nullptr)
      throw InputError(fmt::format("it no longer has tick {}; it starts at tick {}", from,
                                   snapshots.front().manifest.tick));

    const std::uint64_t start = snapshot->manifest.tick;
    playback.emplace(storage::read_journal(source, start), start, snapshots, build);
    if (from > playback->last_tick() && playback->other_build()) {
      throw InputError(fmt::format("the ticks after {} were run by build {}, and this is {}",
                                   playback->last_tick(), *playback->other_build(), build));
    }
    if (from > playback->last_tick())
      throw InputError(
          fmt::format("it does not have tick {}; it ends at tick {}", from, playback->last_tick()));
    RunOptions run = options.run;
    run.on_fault = playback->has_faults() ? OnFault::set_aside : OnFault::stop;
    world = storage::restore_snapshot(game, source, *snapshot, run, {options.allow_changed_assets});
    return from;
  }

  void advance() {
    playback->step(*world);
    playback->verify(*world);
  }

  std::optional<storage::Playback> playback;
  std::optional<World> world;
  std::optional<storage::Recorder> recorder;
};

Replay::Replay(const Game& game, const std::string& location, const ReplayOptions& options)
    : parts_(std::make_unique<Parts>(game, location, options)) {}
Replay::Replay(Replay&&) noexcept = default;
Replay& Replay::operator=(Replay&&) noexcept = default;
Replay::~Replay() = default;

const World& Replay::world() const { return *parts_->world; }

World::Subscription Replay::subscribe(const FrameOptions& options, World::Subscriber subscriber) {
  return parts_->world->subscribe(options, std::move(subscriber));
}

std::uint64_t Replay::last_tick() const { return parts_->playback->last_tick(); }
std::size_t Replay::hashes_verified() const { return parts_->playback->hashes_verified(); }

void Replay::step(std::uint64_t ticks) {
  for (; ticks > 0 && world().tick() < last_tick(); --ticks) {
    parts_->advance();
    if (parts_->recorder) parts_->recorder->record(world());
  }
}

void Replay::close() {
  if (parts_->recorder) parts_->recorder->sync();
}

}  // namespace shardless
