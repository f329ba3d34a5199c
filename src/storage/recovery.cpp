#include "storage/recovery.hpp"

#include "net/nats.hpp"
#include "storage/playback.hpp"
#include "storage/snapshot.hpp"
#include "world/world_state.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace shardless::storage {
namespace {

/// That of a world in JetStream is a file in the working folder.
std::string free_backup_name(const std::string& location) {
  const std::string file =
      net::is_nats_address(location) ? location.substr(location.rfind('/') + 1) : location;
  for (int number = 1;; ++number) {
    std::string name = fmt::format("{}.backup-{}", file, number);
    if (!std::filesystem::exists(name)) return name;
  }
}

}  // namespace

std::optional<Recovered> recover(const Game& game, Storage& storage, Premises& premises,
                                 const LiveOptions& options, Recorder* recorder) {
  const KeepOptions& keep = options.keep;
  std::vector<SnapshotId> damaged;
  const std::vector<Snapshot> snapshots = list_snapshots(storage, keep.resume_before ? &damaged : nullptr);
  if (snapshots.empty() && !keep.resume_before && storage.journal_after(0).empty()) return std::nullopt;
  if (snapshots.empty()) throw InputError("it holds no snapshot to resume from");
  if (keep.resume_before && *keep.resume_before <= snapshots.front().manifest.tick) {
    throw InputError(fmt::format("it cannot resume before tick {}, since it starts at tick {}",
                                 *keep.resume_before, snapshots.front().manifest.tick));
  }

  const std::string build = build_of(game, keep.build);
  const std::uint64_t limit = keep.resume_before ? *keep.resume_before - 1 : UINT64_MAX;
  const Snapshot& snapshot = *snapshot_for(snapshots, limit, build);
  const std::uint64_t start = snapshot.manifest.tick;
  Playback playback{read_journal(storage, start, limit), start, {}, build};
  if (playback.other_build() && !keep.discard_journal) {
    throw InputError(fmt::format(
        "the ticks after {} were run by build {}, and this is {}; resume with that build and the same flags, "
        "and stop it cleanly, or pass --discard-journal to lose those ticks",
        playback.last_tick(), *playback.other_build(), build));
  }

  RunOptions run = options.run;
  if (playback.has_faults()) run.on_fault = OnFault::set_aside;
  std::vector<std::string> lost_fields;
  World world = premises.restore(
      game, storage, snapshot, run,
      {keep.allow_changed_assets, [&](std::string_view path) { lost_fields.emplace_back(path); }});
  premises.on_world(world);
  if (recorder != nullptr) recorder->resume(world);
  auto& state = WorldAccess::state(world);
  const Instant began = state.seat.clock->now();
  while (world.tick() < std::min(playback.last_tick(), limit)) {
    playback.step(world);
    if (recorder != nullptr) recorder->record(world);
  }
  const double recovery_seconds = in_seconds(state.seat.clock->now() - began);
  if (run.on_fault != options.run.on_fault) state.stop_on_faults();
  options.log(
      fmt::format("resumed {} at tick {} with seed {}: the snapshot of tick {}, then {} ticks of the journal",
                  storage.name(), world.tick(), world.options().seed, start, world.tick() - start));

  const bool drops = !damaged.empty() || snapshots.back().manifest.tick > world.tick() ||
                     !storage.journal_after(world.tick()).empty();
  std::string backup;
  if (drops || !lost_fields.empty()) {
    backup = free_backup_name(storage.name());
    storage.back_up(backup);
  }
  for (const std::string& path : lost_fields) {
    options.log(
        fmt::format("dropped the field {}, which the game lacks; {} still has it. If it has a new name, "
                    "add game.migrate().renamed and resume from that copy",
                    path, backup));
  }
  if (drops) {
    cut_history(storage, world.tick());
    options.log(fmt::format("dropped what came after tick {}; {} still has it", world.tick(), backup));
  }
  const bool is_own = snapshot.manifest.build == build;
  return Recovered{std::move(world), {build, is_own ? std::optional{start} : std::nullopt, recovery_seconds}};
}

}  // namespace shardless::storage
