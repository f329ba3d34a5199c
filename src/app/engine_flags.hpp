#pragma once

#include <shardless/storage/live_world.hpp>

#include <optional>

#include "app/cluster_flags.hpp"
#include "app/gateway_flags.hpp"
#include "app/log.hpp"

namespace shardless::app {

/// What the flags that every game has were set to.
struct EngineFlags {
  bool runs_in_real_time() const { return !ticks && (!replay || paused); }

  /// None: serve in real time.
  std::optional<std::uint64_t> ticks;
  RunOptions run;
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
};

/// Settings that write to `flags`.
std::vector<Setting> engine_settings(EngineFlags& flags);

/// Throws `InputError` for a flag that means nothing without another, or beside another.
void check_combinations(const EngineFlags& flags, const Given& given);

/// Whether the run has gateways. Throws `InputError` if the flags for those do not suit the game or each
/// other.
bool serves_clients(const EngineFlags& flags, const Game& game);

}  // namespace shardless::app
