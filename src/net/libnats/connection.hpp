#pragma once

#include "net/nats.hpp"

#include <nats/nats.h>

#include <atomic>
#include <mutex>
#include <vector>

namespace shardless::net {

template <class Object, void (*destroy)(Object*)>
using Owned = std::unique_ptr<Object, std::integral_constant<decltype(destroy), destroy>>;

/// libnats 3.4 may lock a subscription that was freed while its reader copied a message for it
/// (https://github.com/nats-io/nats.c/pull/638). So one that has ended is kept until the reader has moved on.
class EndedSubscriptions {
 public:
  using Subscription = Owned<natsSubscription, natsSubscription_Destroy>;

  void add(Subscription subscription);
  /// Frees those that have ended so far if `flush` succeeds, since the reader has then got to its answer.
  void free_after(const std::function<bool()>& flush);

 private:
  std::mutex mutex_;
  std::vector<Subscription> subscriptions_;
};

/// Core NATS over libnats. Its methods are as in `Broker`.
class Connection {
 public:
  struct Header {
    const char* name;
    std::string value;
  };

  Connection(const NatsAddress& address, const NatsOptions& options, ConnectionLog log);

  const std::string& name() const { return name_; }
  /// With room left for a header.
  std::size_t max_payload() const;
  void publish(const std::string& subject, std::span<const std::byte> message);
  std::unique_ptr<Broker::Subscription> subscribe(const std::string& subject, Broker::Handler handler);
  /// Returns the reply.
  std::string request(const std::string& subject, std::span<const std::byte> message,
                      const std::optional<Header>& header = std::nullopt);

 private:
  /// Logs a change.
  bool is_connected();
  [[noreturn]] void fail(natsStatus status) const;

  std::string name_;
  ConnectionLog log_;
  std::atomic<bool> was_connected_ = true;
  /// It goes after the connection, which waits for its reader to end.
  std::shared_ptr<EndedSubscriptions> ended_ = std::make_shared<EndedSubscriptions>();
  Owned<natsConnection, natsConnection_Destroy> connection_;
  /// libnats forgets it while a server greets it anew.
  mutable std::atomic<std::int64_t> server_payload_ = 0;
};

}  // namespace shardless::net
