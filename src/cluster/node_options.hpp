#pragma once

#include "base/system/clock.hpp"
#include "cluster/membership/control_messages.hpp"
#include "cluster/remote_gateway_link.hpp"

namespace shardless::cluster {

inline constexpr int heartbeats_per_lease = 10;

/// How one process takes part in a cluster on NATS.
struct NodeOptions {
  std::string world = "world";
  MemberId id = 0;
  std::string label{};
  /// The number of the only layer that it runs, or 0. With one, it never coordinates.
  std::uint32_t layer = 0;
  Fingerprint fingerprint{};
  /// Only the threads, the SIMD and the tracer count. The coordinator decides the rest.
  RunOptions run{};
  /// Whether the coordinator stores the world in a file, not in JetStream.
  bool in_file = false;

  /// A process that is silent for this long counts as dead.
  Duration lease = std::chrono::seconds{2};
  /// It gives up after this long without NATS.
  Duration max_outage = std::chrono::minutes{5};
  /// The world starts once there are this many. 0: with those who answer at once.
  std::size_t expected_workers = 0;
  /// What a tick may take, which decides how many workers are wanted.
  double tick_seconds = 1;

  /// A run that ends after this epoch is this process's. None: any that had not ended when it came.
  std::optional<std::uint64_t> after_epoch{};
  /// Whether the run is known to have opened the world already.
  bool started = false;
  /// The launcher that has started this process, if any.
  Autoscaler autoscaler{};
  /// The id of the launcher that replaces this process when it leaves, or 0.
  std::uint64_t launcher = 0;
  /// How much of the world to keep, should JetStream be full. None: nothing may be dropped to free space.
  std::optional<KeepOptions> retention{};

  /// Empty for a game without clients.
  std::function<std::unique_ptr<RemoteGatewayLink>(const RemoteGatewayLink::Dependencies& dependencies)>
      gateway_link{};

  /// Whether this process has been asked to go. It is called on any thread.
  std::function<bool()> leaving = [] { return false; };
  /// It too is called on any thread.
  std::function<void(std::string_view text)> log = [](std::string_view) {};

  /// A process that is leaving does not wait long.
  Duration current_max_outage() const { return leaving() ? std::min(max_outage, 5 * lease) : max_outage; }
  Duration heartbeat_interval() const { return lease / heartbeats_per_lease; }
};

}  // namespace shardless::cluster
