#pragma once

#include "cluster/coordinator/cluster_driver.hpp"
#include "inspector/inspector.hpp"
#include "server/driver/layout_check.hpp"
#include "server/gateways/host.hpp"
#include "server/launcher/launch_info.hpp"
#include "server/report/fault_log.hpp"
#include "server/run_context.hpp"

namespace shardless::server {

/// Starts a world and steps it as the flags say.
class Runner {
 public:
  /// With a driver, the world is a cluster's.
  explicit Runner(RunContext& invocation, cluster::ClusterDriver* driver = nullptr);

  /// Goes on to the last tick, or until a stop is asked for, saves the world and has the game finish. Returns
  /// nothing if other workers are to go on with it.
  std::optional<cluster::Outcome> run();

 private:
  const World& world() const { return replay_ ? replay_->world() : live_->world(); }
  void open();
  std::optional<cluster::Outcome> run_to_end();
  /// Runs `action`. If that ends a kept world, the error also gives the command that gets it going again.
  void advising(FunctionRef<void()> action);
  void subscribe(const FrameOptions& options, World::Subscriber subscriber);
  /// Whether to run another tick. It stays false once it has been.
  bool goes_on();
  void serve();
  inspector::InspectedWorld subject();
  /// Sleeps a little, while it answers clients and the inspector.
  void rest(SteadyClock::time_point until);
  void warn_of_overrun(Milliseconds took, Milliseconds period);
  /// Returns how long the world's own tick took.
  Milliseconds step();
  cluster::Outcome finish();

  RunContext* invocation_;
  cluster::ClusterDriver* driver_;
  cluster::Directive course_ = cluster::Directive::go_on;
  std::optional<std::uint64_t> last_tick_;
  FaultLog faults_{invocation_->log};
  /// Only for a game with clients that is served by this one process.
  std::unique_ptr<server::GatewayRunner> gateway_runner_;
  std::optional<server::Host> host_;
  /// One of the two.
  std::optional<LiveWorld> live_;
  std::optional<Replay> replay_;
  std::optional<LayoutCheck> check_;
  RateLimit overruns_{1, std::chrono::seconds{10}};
  Milliseconds last_overrun_{};
};

}  // namespace shardless::server
