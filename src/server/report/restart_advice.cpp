#include "server/report/restart_advice.hpp"

#include "persistence/recovery.hpp"
#include "persistence/storage/location.hpp"
#include "server/report/shell_command.hpp"

#include <shardless/storage/replay.hpp>

#include <fmt/format.h>

namespace shardless::server {
namespace {

/// A system that fails again within so many ticks is taken to fail for good.
constexpr std::uint64_t trial_ticks = 30;
constexpr int max_trials = 8;

/// The flags that get a world past its failures.
struct RestartOption {
  std::vector<persistence::SkippedSystem> skips;
  bool survives_faults = false;

  /// Returns false if no flag helps.
  bool add(const TickFailure& failure, const Game& game) {
    if (failure.is_containable && !std::exchange(survives_faults, true)) return true;
    if (!persistence::can_skip(game, failure.system)) return false;
    const bool is_repeated = std::ranges::any_of(skips, [&](const persistence::SkippedSystem& skip) {
      return skip.name == failure.system && skip.tick < failure.tick &&
             failure.tick - skip.tick <= trial_ticks;
    });
    skips.push_back({failure.system, failure.tick, is_repeated});
    return true;
  }
};

/// What fails in the next ticks, if anything.
std::optional<TickFailure> try_remedy(const RestartOption& remedy, const Bytes& saved,
                                      std::span<const WorldInput> edits, const RunContext& invocation) {
  RunOptions options = invocation.flags.run;
  options.on_fault = remedy.survives_faults ? OnFault::set_aside : OnFault::stop;
  World world = restore(persistence::with_skips(invocation.game, remedy.skips), saved, options);
  for (const WorldInput& edit : edits) world.submit(edit);
  try {
    world.step(std::min(trial_ticks, invocation.flags.ticks.value_or(UINT64_MAX) - world.tick()));
    // This waits for layers that are still running.
    save(world);
    return std::nullopt;
  } catch (const TickFailure& failure) {
    return failure;
  }
}

/// None if no flag helps. The first trial has no new flag, since the input that caused the failure may be
/// gone.
std::optional<RestartOption> find_by_trial(RestartOption remedy, const TickFailure& failure,
                                           std::span<const WorldInput> edits, const RunContext& invocation) {
  const EngineFlags& flags = invocation.flags;
  ReplayOptions replaying = flags.replay_options(flags.run);
  replaying.from = failure.tick - 1;
  const Bytes saved = save(Replay{invocation.game, flags.keep.file, replaying}.world());
  for (int trial = 0; trial < max_trials; ++trial) {
    const std::optional<TickFailure> next = try_remedy(remedy, saved, edits, invocation);
    if (!next) break;
    if (!remedy.add(*next, invocation.game)) return std::nullopt;
  }
  return remedy;
}

std::optional<RestartOption> find_remedy(const TickFailure& failure, std::span<const WorldInput> edits,
                                         const RunContext& invocation) {
  const EngineFlags& flags = invocation.flags;
  RestartOption remedy{flags.skips, flags.on_fault() == OnFault::set_aside};
  try {
    // A cluster's world may be too large for one process.
    if (!flags.cluster.in_cluster()) return find_by_trial(remedy, failure, edits, invocation);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the advice is then given untried
  }
  return remedy.add(failure, invocation.game) ? std::optional{remedy} : std::nullopt;
}

/// The latest tick up to this one for which `--resume-before` still acts, since it does so once for each.
std::uint64_t unused_tick(std::uint64_t tick, const EngineFlags& flags) {
  std::set<std::uint64_t> used;
  try {
    const auto stored = persistence::open_location(
        flags.keep.file.empty() ? flags.cluster.address : flags.keep.file, flags.cluster.nats);
    used = persistence::ticks_resumed_before(*stored, persistence::list_snapshots(*stored));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the advice is then given unchecked
  }
  if (flags.keep.resume_before) used.insert(*flags.keep.resume_before);
  while (tick > 1 && used.contains(tick)) --tick;
  return tick;
}

std::string ending_in(const std::string& advice, const ShellCommand& command, const EngineFlags& flags) {
  const std::string rank_count = std::to_string(mpirun_number("OMPI_COMM_WORLD_SIZE"));
  const std::string text = command.text(flags.secrets);
  return fmt::format("; {}, {}{}run: {}{}", advice,
                     text == command.text({}) ? "" : "put the secrets back in and ",
                     flags.cluster.is_shared() ? "give every process the same new flags and " : "",
                     flags.cluster.on_mpi() ? "mpirun -n " + rank_count + " " : "", text);
}

}  // namespace

std::string advice_after(const TickFailure& failure, bool is_journaled, std::span<const WorldInput> edits,
                         const RunContext& invocation) {
  const EngineFlags& flags = invocation.flags;
  ShellCommand command{flags.command};
  if (is_journaled) command.set("--resume-before", std::to_string(unused_tick(failure.tick, flags)));
  const std::optional<RestartOption> remedy = find_remedy(failure, edits, invocation);
  if (!remedy) {
    command.set("--ticks", "0");
    command.remove_switch("--paused");
    return ending_in("only a mended build gets past this; to end on a snapshot that it can resume", command,
                     flags);
  }
  std::string advice = "to go on";
  if (remedy->skips != flags.skips) {
    command.set("--skip-system", persistence::skips_text(remedy->skips));
    std::vector<std::string> parts;
    for (const persistence::SkippedSystem& skip : std::span{remedy->skips}.subspan(flags.skips.size()))
      parts.push_back(fmt::format("'{}' {} tick {}", skip.name, skip.for_good ? "from" : "in", skip.tick));
    advice += fmt::format(" without {}", fmt::join(parts, " and "));
  }
  if (remedy->survives_faults && flags.on_fault() == OnFault::stop) command.add_switch("--survive-faults");
  return ending_in(advice, command, flags);
}

std::string advice_for_lack_of_memory(const RunContext& invocation) {
  return ending_in("to go on once there is more", ShellCommand{invocation.flags.command}, invocation.flags);
}

}  // namespace shardless::server
