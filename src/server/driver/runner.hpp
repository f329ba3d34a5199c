#pragma once

#include "server/driver/driver.hpp"
#include "server/driver/layout_check.hpp"
#include "server/report/fault_log.hpp"

namespace shardless::server {

/// The main loop: it has a driver tick, flat out or in real time, as the flags say.
class Runner {
 public:
  Runner(RunContext& context, Driver& driver) : context_(&context), driver_(&driver) {}

  /// Opens the world, goes on to the last tick or until a stop is asked for, saves the world and has the game
  /// finish. Returns nothing if other workers are to go on with it.
  std::optional<cluster::Outcome> run();

 private:
  const World& world() const { return driver_->world(); }
  void open();
  std::optional<cluster::Outcome> run_to_end();
  /// Whether to run another tick. It stays false once it has been.
  bool should_tick();
  void run_in_real_time();
  inspector::InspectedWorld inspected_world();
  void warn_of_overrun(Milliseconds took, Milliseconds period);
  /// Returns how long the driver's tick took.
  Milliseconds tick();
  cluster::Outcome finish();

  RunContext* context_;
  Driver* driver_;
  cluster::Directive directive_ = cluster::Directive::go_on;
  std::optional<std::uint64_t> last_tick_;
  FaultLog faults_{context_->log};
  std::optional<LayoutCheck> check_;
  RateLimit overruns_{1, std::chrono::seconds{10}};
  Milliseconds last_overrun_{};
};

/// Runs or replays a world in this process alone.
cluster::Outcome run_locally(RunContext& context);

}  // namespace shardless::server
