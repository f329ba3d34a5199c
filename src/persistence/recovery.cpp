#include "persistence/recovery.hpp"

#include "nats/nats.hpp"
#include "persistence/journal/pending_inputs.hpp"
#include "persistence/journal/playback.hpp"
#include "persistence/snapshot/snapshot.hpp"
#include "world/query/world_query.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace shardless::persistence {
namespace {

/// That of a world in JetStream is a file in the working folder.
std::string free_backup_name(const std::string& location) {
  const std::string file =
      nats::is_nats_address(location) ? location.substr(location.rfind('/') + 1) : location;
  for (int number = 1;; ++number) {
    std::string name = fmt::format("{}.backup-{}", file, number);
    if (!std::filesystem::exists(name)) return name;
  }
}

std::set<std::uint64_t> resumed_before_in(std::span<const Snapshot> snapshots) {
  std::set<std::uint64_t> ticks;
  for (const auto& [id, manifest] : snapshots)
    ticks.insert(manifest.resumed_before.begin(), manifest.resumed_before.end());
  return ticks;
}

class Recovery {
 public:
  Recovery(const Game& game, Storage& storage, WorldBackend& backend, const LiveOptions& options)
      : game_(game),
        storage_(storage),
        backend_(backend),
        options_(options),
        keep_(options.keep),
        start_{.build = build_of(game, keep_.build, keep_.flags), .settings = settings_of(game, keep_.flags)},
        snapshots_(list_snapshots(storage, &start_.damaged)) {}

  bool is_new_world() {
    return snapshots_.empty() && start_.damaged.empty() && !keep_.resume_before &&
           storage_.journal_after(0).empty();
  }

  Recovered run(const Pipeline& pipeline) {
    if (snapshots_.empty())
      throw InputError(start_.damaged.empty() ? "it holds no snapshot to resume from"
                                              : "it is damaged: no snapshot has a sound manifest");
    start_.resumed_before = resumed_before_in(snapshots_);
    for (const auto& [id, manifest] : snapshots_) {
      if (manifest.call_keys) call_keys_ = manifest.call_keys;
    }
    for (const SnapshotId id : start_.damaged)
      damage_.push_back(fmt::format("snapshot number {}: its manifest is damaged", id));
    choose_limit();
    std::optional<World> older = pipeline.gateways != nullptr
                                     ? restore_for_gateways(pipeline.gateways->confirmed_ticks())
                                     : std::nullopt;
    World world = older ? std::move(*older) : restore_newest();
    if (!damage_.empty()) check_fit_for_writing();
    if (pipeline.gateways != nullptr) pipeline.gateways->attach(world);
    if (pipeline.recorder != nullptr) pipeline.recorder->resume(world);
    replay(world, pipeline);
    read_pending(world);
    report(world);
    drop_the_rest(world);
    // It must not act again at a restart, even if no tick runs before that.
    if (limit_ != UINT64_MAX) store_pending(world, {});

    start_.call_keys = call_keys_.value_or(CallKeys::draw(world.tick() + 1));
    start_.call_keys.first_tick = std::min(start_.call_keys.first_tick, world.tick() + 1);
    const Manifest& manifest = restored_.manifest;
    if (manifest.build == start_.build && manifest.call_keys == start_.call_keys && start_.damaged.empty())
      start_.snapshot_tick = manifest.tick;
    return {std::move(world), std::move(start_), std::move(pending_)};
  }

 private:
  void choose_limit() {
    if (!keep_.resume_before) return;
    const std::uint64_t tick = *keep_.resume_before;
    start_.resumed_before.merge(ticks_resumed_before(storage_, snapshots_));
    if (!start_.resumed_before.insert(tick).second) {
      options_.log(
          fmt::format("--resume-before {} has acted on this world before, and is ignored; to go back "
                      "again, name another tick",
                      tick));
      return;
    }
    if (tick <= snapshots_.front().manifest.tick) {
      throw InputError(fmt::format("it cannot resume before tick {}, since it starts at tick {}", tick,
                                   snapshots_.front().manifest.tick));
    }
    limit_ = tick - 1;
  }

  /// The newest snapshot that is no later than any of the ticks. A tick before all that may be used is passed
  /// over. Those are the last that retention keeps, since an hourly one would take too long to replay from.
  const Snapshot* snapshot_before(std::span<const std::uint64_t> ticks) const {
    std::span<const Snapshot> recent =
        std::span{snapshots_}.last(std::min(snapshots_.size(), keep_.snapshots));
    const auto is_of_this_build = [&](const Snapshot& snapshot) {
      return snapshot.manifest.build == start_.build;
    };
    while (!std::ranges::all_of(recent, is_of_this_build)) recent = recent.subspan(1);
    const Snapshot* chosen = nullptr;
    for (const std::uint64_t tick : ticks) {
      const Snapshot* needed = snapshot_for(recent, std::min(tick, limit_), start_.build);
      if (needed != nullptr && (chosen == nullptr || needed->manifest.tick < chosen->manifest.tick))
        chosen = needed;
    }
    return chosen;
  }

  /// Only a replay can tell a gateway what it has missed. None if the newest snapshot must do.
  std::optional<World> restore_for_gateways(std::span<const std::uint64_t> confirmed_ticks) {
    const Snapshot* needed = snapshot_before(confirmed_ticks);
    if (needed == nullptr) return std::nullopt;
    const std::uint64_t tick = needed->manifest.tick;
    const std::uint64_t newest = snapshot_for(snapshots_, limit_, start_.build)->manifest.tick;
    if (tick == newest) return std::nullopt;
    restored_ = *needed;
    try {
      // The later snapshots' hashes are left out, since a game with cell state need not repeat them.
      playback_.emplace(read_journal(storage_, tick, limit_), tick, std::span<const Snapshot>{}, start_.build,
                        limit_);
      if (playback_->other_build()) return std::nullopt;
      if (playback_->last_tick() < newest) refuse_journal_gap(playback_->last_tick() + 1, newest);
      start_.resumed_before.insert(playback_->resumed_before().begin(), playback_->resumed_before().end());
      options_.log(fmt::format("a gateway has yet to get tick {}, so an older snapshot is restored", newest));
      return restore();
    } catch (const InputError& error) {
      options_.warn(fmt::format("a gateway cannot be sent the ticks that it has missed: {}", error.what()));
      return std::nullopt;
    }
  }

  /// An older snapshot and the journal give the same world as one that is damaged.
  World restore_newest() {
    std::vector<Snapshot> candidates = snapshots_;
    std::uint64_t reached = 0;
    while (const Snapshot* snapshot = snapshot_for(candidates, limit_, start_.build)) {
      restored_ = *snapshot;
      open_journal(reached);
      try {
        return restore();
      } catch (const InputError&) {
        const std::optional<std::string> damage = find_damage(storage_, restored_);
        if (!damage) throw;
        damage_.push_back(*damage);
      }
      start_.damaged.push_back(restored_.id);
      reached = std::max(reached, restored_.manifest.tick);
      std::erase_if(candidates, [&](const Snapshot& other) { return other.id == restored_.id; });
    }
    throw InputError(damage_.back() + "; there is no earlier snapshot to take its place");
  }

  /// `reached` is a tick that the world is known to have had.
  void open_journal(std::uint64_t reached) {
    const std::uint64_t tick = restored_.manifest.tick;
    try {
      playback_.emplace(read_journal(storage_, tick, limit_), tick, snapshots_, start_.build, limit_);
      if (const auto& other = playback_->other_build(); other && !keep_.discard_journal) {
        throw InputError(fmt::format(
            "the ticks after {} were run {}; resume it as it was run and stop it cleanly, or pass "
            "--discard-journal to lose those ticks",
            playback_->last_tick(), describe_other_build(*other, start_.build, start_.settings, snapshots_)));
      }
      if (!playback_->other_build() && playback_->last_tick() < reached)
        refuse_journal_gap(playback_->last_tick() + 1, reached);
    } catch (const InputError& error) {
      if (start_.damaged.empty() || std::ranges::max(start_.damaged) < restored_.id) throw;
      throw InputError(fmt::format("{}; from the snapshot before it, {}", damage_.back(), error.what()));
    }
    start_.resumed_before.insert(playback_->resumed_before().begin(), playback_->resumed_before().end());
  }

  /// What damaged a snapshot may have damaged the pages around it, which the next write would meet.
  void check_fit_for_writing() {
    try {
      storage_.check_structure();
    } catch (const InputError& error) {
      throw InputError(
          fmt::format("{}; `shardless copy` makes a world of all that can be read", error.what()));
    }
  }

  World restore() {
    if (!keep_.allow_changed_options) check_world_options(restored_.manifest, game_.definition().world);
    RunOptions run = options_.run;
    // A tick that was run once must not end the world when it is run again, whatever the layout.
    run.on_fault = OnFault::set_aside;
    lost_fields_.clear();
    return backend_.restore(
        game_, storage_, restored_, run,
        {keep_.allow_changed_assets, [&](std::string_view path) { lost_fields_.emplace_back(path); }});
  }

  void replay(World& world, const Pipeline& pipeline) {
    const Instant began = clock_of(world).now();
    try {
      while (world.tick() < playback_->last_tick()) pipeline.run_tick(world, *playback_);
    } catch (const HashMismatch& mismatch) {
      throw InputError(fmt::format("{}; --resume-before {} goes on from the last tick that agreed",
                                   mismatch.what(), playback_->last_verified_tick() + 1));
    }
    start_.recovery_seconds = in_seconds(clock_of(world).now() - began);
    if (options_.run.on_fault == OnFault::stop) WorldAccess::stop_on_faults(world);
  }

  void read_pending(const World& world) {
    PendingInputs stored = read_pending_inputs(storage_, world.tick());
    if (stored.damage) options_.warn("some edits that waited for their tick are lost: " + *stored.damage);
    start_.pending_until = stored.needed_until;
    start_.resumed_before.merge(stored.resumed_before);
    pending_ = std::move(stored.waiting);
    if (playback_->other_build()) dropped_edits_ = std::exchange(pending_, {}).size();
    dropped_edits_ += std::erase_if(pending_, [&](const WorldInput& edit) { return edit.tick > limit_; });
    if (is_same_game(restored_.manifest.build, start_.build)) return;
    const auto is_stale = [&](const WorldInput& edit) {
      return !keeps_its_meaning(edit, restored_.manifest, plan_of(world));
    };
    if (const auto stale = std::ranges::find_if(pending_, is_stale);
        stale != pending_.end() && !keep_.discard_journal) {
      throw InputError(
          fmt::format("an edit waits for tick {}, and this build has changed the type that it sets; let the "
                      "old build run "
                      "that tick, or pass --discard-journal to lose the edits of such types",
                      stale->tick));
    }
    dropped_edits_ += std::erase_if(pending_, is_stale);
  }

  void report(const World& world) const {
    const Manifest& manifest = restored_.manifest;
    for (const std::string& damage : damage_) options_.warn(damage + "; the world is whole without it");
    options_.log(fmt::format(
        "resumed {} at tick {} with seed {}: the snapshot of tick {}, then {} ticks of the journal",
        storage_.name(), world.tick(), world.options().seed, manifest.tick, world.tick() - manifest.tick));
    for (const std::string& change : changed_settings(manifest.settings, start_.settings))
      options_.warn(fmt::format("{}; that holds from tick {} on", change, world.tick() + 1));
  }

  void store_pending(const World& world, std::vector<WorldInput> inputs) {
    storage_.add_pending_inputs(
        seal_pending_inputs({.inputs = std::move(inputs), .resumed_before = start_.resumed_before}));
    start_.pending_until = pending_.empty() ? world.tick() : pending_.back().tick;
  }

  void drop_the_rest(const World& world) {
    const bool drops =
        snapshots_.back().manifest.tick > world.tick() || !storage_.journal_after(world.tick()).empty();
    if (!drops && lost_fields_.empty() && dropped_edits_ == 0) return;
    const std::string backup = free_backup_name(storage_.name());
    storage_.back_up(backup);
    for (const std::string& path : lost_fields_)
      options_.log(fmt::format("dropped the field {}, which the game lacks; {} still has it", path, backup));
    if (dropped_edits_ != 0) {
      storage_.drop_pending_inputs();
      store_pending(world, pending_);
      options_.log(
          fmt::format("dropped {} of the edits that waited; {} still has them", dropped_edits_, backup));
    }
    if (!drops) return;
    cut_history(storage_, world.tick(), std::exchange(start_.damaged, {}));
    options_.log(fmt::format("dropped what came after tick {}; {} still has it", world.tick(), backup));
  }

  const Game& game_;
  Storage& storage_;
  WorldBackend& backend_;
  const LiveOptions& options_;
  const KeepOptions& keep_;
  Checkpointer::Start start_;
  std::vector<Snapshot> snapshots_;
  std::optional<CallKeys> call_keys_;
  /// What is wrong with each snapshot that was passed over.
  std::vector<std::string> damage_;
  /// The last tick to keep.
  std::uint64_t limit_ = UINT64_MAX;
  Snapshot restored_{};
  std::optional<Playback> playback_;
  std::vector<std::string> lost_fields_;
  std::vector<WorldInput> pending_;
  std::size_t dropped_edits_ = 0;
};

}  // namespace

std::set<std::uint64_t> ticks_resumed_before(Storage& storage, std::span<const Snapshot> snapshots) {
  std::set<std::uint64_t> ticks = resumed_before_in(snapshots);
  ticks.merge(read_pending_inputs(storage, UINT64_MAX).resumed_before);
  for (const StoredSegment& stored :
       storage.journal_after(snapshots.empty() ? 0 : snapshots.back().manifest.tick)) {
    try {
      ticks.merge(open_segment(stored).resumed_before);
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): the flag may be meant to drop it
    }
  }
  return ticks;
}

std::optional<Recovered> recover(const Game& game, Storage& storage, const LiveOptions& options,
                                 const Pipeline& pipeline) {
  Recovery recovery{game, storage, *pipeline.backend, options};
  if (recovery.is_new_world()) return std::nullopt;
  return recovery.run(pipeline);
}

}  // namespace shardless::persistence
