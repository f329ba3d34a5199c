#include "server/driver/live_driver.hpp"

#include <fmt/format.h>

#include "persistence/world_backend.hpp"

namespace shardless::server {

std::optional<std::uint64_t> LiveDriver::open(const RunOptions& options) {
  // A whole cluster waits so long at a death or a drain.
  constexpr double service_wait_seconds = 1;
  const EngineFlags& flags = context_->flags;
  Log& log = context_->log;
  live_.emplace(
      open_world({options, flags.keep, flags.record, [&log](std::string_view text) { log.info(text); },
                  [&log](std::string_view text) { log.warn(text); }, service_wait_seconds}));
  if (flags.has_seed && world().options().seed != flags.run.seed)
    log.warn("--seed is ignored, since the world goes on with the seed that it was saved with");
  if (flags.ticks && live_->resumed() && *flags.ticks <= world().tick())
    log.warn(fmt::format("no tick runs: --ticks {} names the tick to stop at, and the world is at {}",
                         *flags.ticks, world().tick()));
  return flags.ticks;
}

void LiveDriver::close(bool ends_run) {
  live_->close();
  if (ends_run && context_->flags.is_persistent() && !LiveWorldAccess::pending_inputs(*live_).empty())
    context_->log.info("the inspector's last edits still wait for their tick, and are kept with the world");
}

std::optional<std::vector<WorldInput>> LiveDriver::unjournaled_edits(std::uint64_t tick) const {
  if (!live_ || world().tick() >= tick) return std::nullopt;
  const auto edits = LiveWorldAccess::pending_inputs(*live_);
  return std::vector(edits.begin(), edits.end());
}

}  // namespace shardless::server
