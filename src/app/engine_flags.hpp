#pragma once

#include <shardless/world/run_options.hpp>

#include <optional>

#include "app/progress.hpp"
#include "app/settings.hpp"

namespace shardless::app {

/// What the flags that every game has were set to.
struct EngineFlags {
  /// None: serve in real time.
  std::optional<std::uint64_t> ticks;
  RunOptions run;
  bool check_layouts = false;
  bool schedule = false;
  Progress::Mode progress = Progress::Mode::automatic;
  std::string report;
  std::string config;
};

/// Settings that write to `flags`.
std::vector<Setting> engine_settings(EngineFlags& flags);

}  // namespace shardless::app
