#include "persistence/journal/playback.hpp"
#include "persistence/recording/recorder.hpp"
#include "persistence/storage/location.hpp"

#include <shardless/storage/replay.hpp>

#include <fmt/format.h>

namespace shardless {
struct Replay::Parts {
  Parts(const Game& game, const std::string& location, const ReplayOptions& options)
      : build(persistence::build_of(game, options.build, options.flags)),
        settings(persistence::settings_of(game, options.flags)),
        warn(options.warn) {
    if (!options.record.file.empty()) recorder.emplace(game, options.record);
    const auto source = persistence::open_location(location, options.nats);
    const std::uint64_t from =
        persistence::naming_file(source->name(), [&] { return open(game, *source, options); });
    playback->verify(*world);
    while (world->tick() < from) pipeline.run_tick(*world, *playback);
    if (!recorder) return;
    recorder->start(*world);
    pipeline.recorder = &*recorder;
  }

  /// Returns the tick to start at. It passes over snapshots that are damaged.
  std::uint64_t open(const Game& game, persistence::Storage& source, const ReplayOptions& options) {
    snapshots = persistence::list_snapshots(source);
    if (snapshots.empty()) throw InputError("it holds no snapshot");
    std::vector<persistence::Snapshot> sound = snapshots;
    while (true) {
      const std::uint64_t from = options.from ? *options.from : earliest_playable(source, sound);
      const persistence::Snapshot snapshot = open_journal(source, sound, from);
      RunOptions run = options.run;
      run.on_fault = OnFault::set_aside;
      try {
        world = persistence::restore_snapshot(game, source, snapshot, run, {options.allow_changed_assets});
        return from;
      } catch (const InputError&) {
        if (!persistence::find_damage(source, snapshot)) throw;
        std::erase_if(sound, [&](const persistence::Snapshot& other) { return other.id == snapshot.id; });
        if (persistence::snapshot_for(sound, options.from.value_or(UINT64_MAX), build) == nullptr) throw;
      }
    }
  }

  /// The first snapshot after which no other build has run a tick.
  std::uint64_t earliest_playable(persistence::Storage& source,
                                  std::span<const persistence::Snapshot> sound) const {
    std::uint64_t earliest = sound.front().manifest.tick;
    std::string other;
    bool ends_with_other = false;
    for (const persistence::StoredSegment& stored : persistence::read_journal(source, earliest)) {
      const persistence::Segment segment = persistence::open_segment(stored);
      ends_with_other = !persistence::runs_alike(segment.build, build, segment.first_tick, segment.last_tick);
      if (!ends_with_other) continue;
      other = segment.build;
      earliest = segment.last_tick;
    }
    const auto first = std::ranges::find_if(
        sound, [&](const persistence::Snapshot& snapshot) { return snapshot.manifest.tick >= earliest; });
    if (ends_with_other || first == sound.end())
      throw InputError(fmt::format("its last ticks were run {}; replay it as it was run", describe(other)));
    return first->manifest.tick;
  }

  /// Returns the snapshot from which it leads to the tick.
  persistence::Snapshot open_journal(persistence::Storage& source,
                                     std::span<const persistence::Snapshot> sound, std::uint64_t from) {
    const persistence::Snapshot* snapshot = persistence::snapshot_for(sound, from, build);
    if (snapshot == nullptr)
      throw InputError(
          fmt::format("it no longer has tick {}; it starts at tick {}", from, sound.front().manifest.tick));
    const std::uint64_t start = snapshot->manifest.tick;
    playback.emplace(persistence::read_journal(source, start), start, snapshots, build);
    if (from <= playback->last_tick()) return *snapshot;
    if (const auto& other = playback->other_build())
      throw InputError(
          fmt::format("the ticks after {} were run {}", playback->last_tick(), describe(*other)));
    throw InputError(
        fmt::format("it does not have tick {}; it ends at tick {}", from, playback->last_tick()));
  }

  std::string describe(const std::string& other_build) const {
    return persistence::describe_other_build(other_build, build, settings, snapshots);
  }

  std::string build;
  persistence::StoredSettings settings;
  std::function<void(std::string_view)> warn;
  std::vector<persistence::Snapshot> snapshots;
  std::optional<persistence::Playback> playback;
  std::optional<World> world;
  std::optional<persistence::Recorder> recorder;
  persistence::Pipeline pipeline;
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
  for (; ticks > 0 && world().tick() < last_tick(); --ticks)
    parts_->pipeline.run_tick(*parts_->world, *parts_->playback);
}

void Replay::close() {
  if (!parts_->recorder) return;
  parts_->recorder->sync();
  if (const auto warning = parts_->recorder->warning(); warning && parts_->warn) parts_->warn(*warning);
}

}  // namespace shardless
