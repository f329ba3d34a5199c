#pragma once

#include "cluster/tidings.hpp"
#include "inspect/desk.hpp"

namespace shardless::inspect {

/// Takes questions over NATS to a cluster's coordinator or gateways. Threads may use it at the same time.
class Relay {
 public:
  Relay(net::Broker& broker, const std::string& world, Duration lease);

  /// Whether a coordinator has the world open, and is not stuck.
  bool is_world_attended() const;
  /// `gateway` is 0 for the coordinator. A question or answer that NATS loses is not sent again.
  void ask(cluster::MemberId gateway, Request request);

 private:
  struct Pending {
    Request request;
    Bytes answer{};
  };

  /// Under the lock.
  bool is_world_open() const;

  void hear(std::span<const std::byte> bytes);
  void hear_heartbeat(std::span<const std::byte> bytes);
  void begin_epoch();

  net::Broker* broker_;
  cluster::Subjects subjects_;
  Duration lease_;
  std::uint64_t id_;
  mutable std::mutex mutex_;
  std::uint64_t asked_ = 0;
  Heartbeat heartbeat_;
  Instant heartbeat_at_;
  std::map<std::uint64_t, Pending> pending_;
  cluster::Tidings tidings_;
  std::unique_ptr<net::Broker::Subscription> answers_;
  std::unique_ptr<net::Broker::Subscription> heartbeats_;
};

/// The other end: while it lives, relays can ask at this desk and hear its heartbeats. Make it on the thread
/// that answers.
class RelayedDesk {
 public:
  RelayedDesk(net::Broker& broker, const std::string& world, cluster::MemberId gateway, Desk& desk);
  RelayedDesk(const RelayedDesk&) = delete;
  RelayedDesk& operator=(const RelayedDesk&) = delete;
  ~RelayedDesk();

 private:
  Desk* desk_;
  std::unique_ptr<net::Broker::Subscription> questions_;
};

}  // namespace shardless::inspect
