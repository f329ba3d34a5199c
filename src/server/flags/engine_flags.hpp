#pragma once

#include <shardless/app/result.hpp>
#include <shardless/storage/live_world.hpp>
#include <shardless/storage/replay.hpp>

#include <optional>

#include "persistence/skipped_systems.hpp"
#include "server/flags/cluster_flags.hpp"
#include "server/flags/gateway_flags.hpp"
#include "server/log.hpp"

namespace shardless::server {

/// What the flags that every game has were set to.
struct EngineFlags {
  bool runs_in_real_time() const { return !ticks && (!replay || paused); }
  /// Whether the world outlasts the run.
  bool is_persistent() const { return !replay && (!keep.file.empty() || cluster.is_shared()); }
  OnFault on_fault() const { return ticks && !survives_faults ? OnFault::stop : OnFault::set_aside; }
  /// For playing the persistent world again, with no recording.
  ReplayOptions replay_options(const RunOptions& layout) const;

  /// None: serve in real time.
  std::optional<std::uint64_t> ticks;
  RunOptions run;
  bool has_seed = false;
  /// Whether a new world gets a random seed in place of `run.seed`, so that no player can know it.
  bool draws_seed = false;
  KeepOptions keep;
  RecordOptions record;
  ClusterFlags cluster;
  GatewayFlags gateway;
  bool replay = false;
  std::optional<std::uint64_t> replay_from;
  bool check_layouts = false;
  bool schedule = false;
  Progress::Mode progress = Progress::Mode::automatic;
  LogFormat log_format = LogFormat::text;
  bool paused = false;
  std::string trace;
  std::string report;
  std::string config;
  bool survives_faults = false;
  std::vector<persistence::SkippedSystem> skips;
  /// The command line, and those of its values that must stay out of the log.
  std::vector<std::string> command;
  std::vector<std::string> secrets;
  /// The game's own, as the report shows them.
  Result game_flags;
};

/// Settings that write to `flags`.
std::vector<Setting> engine_settings(EngineFlags& flags);

/// Whether a game's flag of this name takes the place of the engine's. It does for those that came after the
/// first release, so that they break no game.
bool yields_to_game(std::string_view flag);

/// Throws `InputError` for a flag that means nothing without another, or beside another.
void check_combinations(const EngineFlags& flags, const GivenValues& given);

/// Whether the run has gateways. Throws `InputError` if the flags for those do not suit the game or each
/// other.
bool serves_clients(const EngineFlags& flags, const Game& game);

}  // namespace shardless::server
