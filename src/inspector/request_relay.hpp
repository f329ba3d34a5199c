#pragma once

#include "cluster/membership/last_announcement.hpp"
#include "inspector/request_queue.hpp"

namespace shardless::inspector {

/// Takes requests over NATS to a cluster's coordinator or gateways. Threads may use it at the same time.
class RequestRelay {
 public:
  RequestRelay(nats::Broker& broker, const std::string& world, Duration lease);

  /// Whether a coordinator has the world open, and is not stuck.
  bool is_world_responsive() const;
  /// `gateway` is 0 for the coordinator. A request or response that NATS loses is not sent again.
  void submit(cluster::MemberId gateway, PendingRequest pending);

 private:
  struct Entry {
    PendingRequest pending;
    Bytes response{};
  };

  /// Under the lock.
  bool is_world_open() const;

  void receive_part(std::span<const std::byte> bytes);
  void receive_heartbeat(std::span<const std::byte> bytes);
  void begin_epoch();

  nats::Broker* broker_;
  cluster::Subjects subjects_;
  Duration lease_;
  std::uint64_t id_;
  mutable std::mutex mutex_;
  std::uint64_t submitted_ = 0;
  Heartbeat heartbeat_;
  Instant heartbeat_at_;
  std::map<std::uint64_t, Entry> pending_;
  cluster::LastAnnouncement last_announcement_;
  std::unique_ptr<nats::Broker::Subscription> responses_;
  std::unique_ptr<nats::Broker::Subscription> heartbeats_;
};

/// The other end: while it lives, relays can submit to this queue and receive its heartbeats. Make it on
/// the thread that answers.
class RelayedQueue {
 public:
  RelayedQueue(nats::Broker& broker, const std::string& world, cluster::MemberId gateway,
               RequestQueue& request_queue);
  RelayedQueue(const RelayedQueue&) = delete;
  RelayedQueue& operator=(const RelayedQueue&) = delete;
  ~RelayedQueue();

 private:
  RequestQueue* queue_;
  std::unique_ptr<nats::Broker::Subscription> requests_;
};

}  // namespace shardless::inspector
