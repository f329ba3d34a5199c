#pragma once

#include "nats/broker.hpp"
#include "support/simulated/clock.hpp"

namespace shardless::simulation {

/// Each chance is from 0 to 1, for one message or call.
struct NatsFaults {
  /// Of each way between a process and the server, plus up to `jitter`, which keeps messages in order.
  Duration delay = std::chrono::microseconds{100};
  Duration jitter{};

  double loss = 0;
  double duplication = 0;
  /// The message is held for up to `reordering_delay`, while others pass it.
  double reordering = 0;
  Duration reordering_delay = std::chrono::milliseconds{5};

  /// A call on a stream throws `Unavailable`, and never happens, has happened, or happens afterwards.
  double failure_before = 0;
  double failure_after = 0;
  double failure_late = 0;
  /// A call that fails takes up to this long, and a late one happens up to this long after that.
  Duration time_out = std::chrono::milliseconds{500};
  /// The replicas take up to `longest_commit` to agree on an `append` that names the last sequence, so the
  /// call throws `Unavailable`. Meanwhile no read finds the message, yet other such appends are refused, as
  /// from nats-server 2.12. Half of these messages are then stored, and half are lost with their leader.
  double slow_commit = 0;
  Duration longest_commit = std::chrono::seconds{3};

  /// It appends whatever the last sequence is. No real server does; it shows what a test would notice.
  bool ignores_fences = false;
};

class SimulatedServer;

/// A NATS server with JetStream on a simulated clock, whose faults depend on the seed alone. While its
/// process is paused, a subscription drops what exceeds libnats's default limits of 64 MiB and 65,536
/// messages.
class SimulatedNats {
 public:
  SimulatedNats(SimulatedClock& clock, std::uint64_t seed, const NatsFaults& faults = {},
                std::size_t max_payload = std::size_t{1} << 20U);

  std::unique_ptr<nats::Broker> connect(SimulatedProcess& process);

  /// For checks: its calls on streams neither wait nor fail. It cannot publish or subscribe.
  std::unique_ptr<nats::Broker> inspect();
  /// `watcher` is called as soon as an `append` is stored, and must neither wait nor throw.
  using Watcher = std::function<void(const std::string& subject, const nats::Broker::Stored& message)>;
  void watch(Watcher watcher);

  void set_faults(const NatsFaults& faults);
  /// Nothing passes between the process and the server until it is healed.
  void cut_off(const SimulatedProcess& process);
  /// What it sends still arrives.
  void deafen(const SimulatedProcess& process);
  /// Only its calls on streams fail.
  void withhold_streams(const SimulatedProcess& process);
  /// As if its server had lost the majority of a NATS cluster: it has no streams, and its messages pass only
  /// to and from others that are stranded.
  void strand(const SimulatedProcess& process);
  void heal(const SimulatedProcess& process);
  /// The streams and the subscriptions are there again after `restart`.
  void stop();
  void restart();

 private:
  /// What is under way keeps it alive.
  std::shared_ptr<SimulatedServer> server_;
};

}  // namespace shardless::simulation
