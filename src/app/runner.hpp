#pragma once

#include <shardless/storage/replay.hpp>

#include "app/engine_flags.hpp"
#include "app/fault_log.hpp"
#include "app/layout_check.hpp"
#include "app/report.hpp"
#include "app/stop_signals.hpp"

namespace shardless::app {

/// Starts a world and steps it as the flags say.
class Runner {
 public:
  Runner(const std::string& program, const Game& game, const EngineFlags& flags);

  /// Returns at the last tick, or after the tick in which a stop was asked for, with the world saved.
  void run(const StopSignals& stop);

  const World& world() const { return replay_ ? replay_->world() : live_->world(); }
  const Totals& totals() const { return totals_; }

 private:
  void subscribe(const FrameOptions& options, World::Subscriber subscriber);
  void run_flat_out(std::uint64_t last_tick, const StopSignals& stop);
  void serve(const StopSignals& stop);
  /// Returns how long the world's own tick took.
  Milliseconds step();

  std::optional<std::uint64_t> last_tick_;
  double tick_hz_;
  Progress progress_;
  Log log_;
  FaultLog faults_{log_};
  /// One of the two.
  std::optional<LiveWorld> live_;
  std::optional<Replay> replay_;
  std::optional<LayoutCheck> check_;
  Totals totals_;
};

}  // namespace shardless::app
