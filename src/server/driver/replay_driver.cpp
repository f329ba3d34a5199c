#include "server/driver/replay_driver.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::server {

std::optional<std::uint64_t> ReplayDriver::open(const RunOptions& run_options) {
  const EngineFlags& flags = context_->flags;
  Log& log = context_->log;
  ReplayOptions options = flags.replay_options(run_options);
  options.from = flags.replay_from;
  options.record = flags.record;
  options.warn = [&log](std::string_view text) { log.warn(text); };
  replay_.emplace(context_->game, flags.keep.file, options);
  const std::uint64_t last_tick = flags.ticks.value_or(replay_->last_tick());
  if (last_tick < world().tick() || last_tick > replay_->last_tick()) {
    throw InputError{fmt::format("--ticks is {}, but the replay runs from tick {} to {}", last_tick,
                                 world().tick(), replay_->last_tick())};
  }
  log.info(fmt::format("replaying from tick {} to {}", world().tick(), last_tick));
  return flags.paused ? flags.ticks : last_tick;
}

cluster::Directive ReplayDriver::directive() {
  return context_->stop.received() ? cluster::Directive::stop : cluster::Directive::go_on;
}

void ReplayDriver::close(bool /*ends_run*/) {
  replay_->close();
  context_->log.info(
      fmt::format("the replay had each of the {} hashes that were recorded", replay_->hashes_verified()));
}

void ReplayDriver::expose(inspector::InspectedWorld& inspected) {
  inspected.replay = &*replay_;
  inspected.gateways = [] { return std::map<std::uint64_t, std::string>{}; };
}

void ReplayDriver::update_controls(inspector::InspectorState& state) {
  if (world().tick() != replay_->last_tick()) return;
  state.paused = true;
  state.steps_left = 0;
}

}  // namespace shardless::server
