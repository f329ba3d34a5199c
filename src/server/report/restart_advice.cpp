#include "server/report/restart_advice.hpp"

#include "persistence/recovery.hpp"
#include "persistence/storage/location.hpp"
#include "server/report/shell_command.hpp"

#include <shardless/storage/replay.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace shardless::server {
namespace {

/// A system that fails again within so many ticks is taken to fail permanently.
constexpr std::uint64_t trial_ticks = 30;
constexpr int max_trials = 8;

/// The flags that get a world past its failures.
struct RestartFlags {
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
std::optional<TickFailure> try_restart(const RestartFlags& restart, const Bytes& saved,
                                       std::span<const WorldInput> edits, const RunContext& context) {
  RunOptions options = context.flags.run;
  options.on_fault = restart.survives_faults ? OnFault::set_aside : OnFault::stop;
  World world = restore(persistence::with_skips(context.game, restart.skips), saved, options);
  for (const WorldInput& edit : edits) world.submit(edit);
  try {
    world.step(std::min(trial_ticks, context.flags.ticks.value_or(UINT64_MAX) - world.tick()));
    // This waits for layers that are still running.
    save(world);
    return std::nullopt;
  } catch (const TickFailure& failure) {
    return failure;
  }
}

/// None if no flag helps. The first trial has no new flag, since the input that caused the failure may be
/// gone.
std::optional<RestartFlags> find_by_trial(RestartFlags restart, const TickFailure& failure,
                                          std::span<const WorldInput> edits, const RunContext& context) {
  const EngineFlags& flags = context.flags;
  ReplayOptions replaying = flags.replay_options(flags.run);
  replaying.from = failure.tick - 1;
  const Bytes saved = save(Replay{context.game, flags.keep.file, replaying}.world());
  for (int trial = 0; trial < max_trials; ++trial) {
    const std::optional<TickFailure> next = try_restart(restart, saved, edits, context);
    if (!next) break;
    if (!restart.add(*next, context.game)) return std::nullopt;
  }
  return restart;
}

std::optional<RestartFlags> find_restart_flags(const TickFailure& failure, std::span<const WorldInput> edits,
                                               const RunContext& context) {
  const EngineFlags& flags = context.flags;
  RestartFlags restart{flags.skips, flags.on_fault() == OnFault::set_aside};
  try {
    // A cluster's world may be too large for one process.
    if (!flags.cluster.in_cluster()) return find_by_trial(restart, failure, edits, context);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the advice is then given untried
  }
  return restart.add(failure, context.game) ? std::optional{restart} : std::nullopt;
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

std::string advice_with_command(const std::string& advice, const ShellCommand& command,
                                const EngineFlags& flags) {
  const std::string rank_count = std::to_string(mpirun_number("OMPI_COMM_WORLD_SIZE"));
  const std::string text = command.text(flags.secrets);
  return fmt::format("; {}, {}{}run: {}{}", advice,
                     text == command.text({}) ? "" : "put the secrets back in and ",
                     flags.cluster.is_shared() ? "give every process the same new flags and " : "",
                     flags.cluster.on_mpi() ? "mpirun -n " + rank_count + " " : "", text);
}

}  // namespace

std::string advice_after(const TickFailure& failure, bool is_journaled, std::span<const WorldInput> edits,
                         const RunContext& context) {
  const EngineFlags& flags = context.flags;
  ShellCommand command{flags.command};
  if (is_journaled) command.set("--resume-before", std::to_string(unused_tick(failure.tick, flags)));
  const std::optional<RestartFlags> restart = find_restart_flags(failure, edits, context);
  if (!restart) {
    command.set("--ticks", "0");
    command.remove_switch("--paused");
    return advice_with_command("only a mended build gets past this; to end on a snapshot that it can resume",
                               command, flags);
  }
  std::string advice = "to go on";
  if (restart->skips != flags.skips) {
    command.set("--skip-system", persistence::skips_text(restart->skips));
    std::vector<std::string> parts;
    for (const persistence::SkippedSystem& skip : std::span{restart->skips}.subspan(flags.skips.size()))
      parts.push_back(
          fmt::format("'{}' {} tick {}", skip.name, skip.is_permanent ? "from" : "in", skip.tick));
    advice += fmt::format(" without {}", fmt::join(parts, " and "));
  }
  if (restart->survives_faults && flags.on_fault() == OnFault::stop) command.add_switch("--survive-faults");
  return advice_with_command(advice, command, flags);
}

std::string advice_for_lack_of_memory(const RunContext& context) {
  return advice_with_command("to go on once there is more", ShellCommand{context.flags.command},
                             context.flags);
}

}  // namespace shardless::server
