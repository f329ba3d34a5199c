#pragma once

#include "cluster/membership/control_messages.hpp"
#include "nats/broker.hpp"
#include "persistence/pipeline/gateway_link.hpp"
#include "world/tick/cluster_link.hpp"

namespace shardless::cluster {

/// What serves the cluster's gateways beside one worker, for one epoch. Whatever waits may throw
/// `Interrupted`.
class RemoteGatewayLink : public persistence::GatewayLink {
 public:
  struct Dependencies {
    nats::Broker& broker;
    Clock& clock;
    ClusterLink& link;
    Subjects subjects;
    std::uint64_t epoch;
    Duration lease;
    /// Only on the first worker: the gateways that hold a lease.
    std::function<std::map<MemberId, std::string>()> gateways;
    /// Sleeps, or throws `Interrupted`.
    std::function<void(Duration)> pause;
    std::function<void(std::string_view text)> log;
  };

  /// On all workers but the first: the details of an `Order::gateways`.
  virtual void apply(const Bytes& /*details*/) {}

  /// On the first worker: whether the world is running ticks again that clients have seen already.
  virtual bool is_behind() const { return false; }
};

}  // namespace shardless::cluster
