#pragma once

#include "nats/libnats/session_supervisor.hpp"

namespace shardless::nats {

/// Core NATS: messages, and requests. Its methods are as in `Broker`.
class NatsConnection {
 public:
  NatsConnection(const NatsAddress& address, const NatsOptions& options, ConnectionLog log);

  const std::string& name() const { return supervisor_->name(); }
  /// With room left for a header.
  std::size_t max_payload() const;
  void publish(const std::string& subject, std::span<const std::byte> message);
  std::unique_ptr<Broker::Subscription> subscribe(const std::string& subject, Broker::Handler handler);
  /// Sends all before it waits, and returns the replies in the same order.
  std::vector<std::string> request(std::span<const NatsRequest> requests);

 private:
  class Inbox;

  std::shared_ptr<Inbox> inbox_;
  /// A subscription may outlive it.
  std::shared_ptr<SessionSupervisor> supervisor_;
  std::unique_ptr<Broker::Subscription> replies_;
};

}  // namespace shardless::nats
