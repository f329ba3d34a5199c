#pragma once

#include "nats/nats.hpp"

#include <nats/nats.h>

#include <chrono>
#include <map>
#include <mutex>

namespace shardless::nats {

template <class Object, void (*destroy)(Object*)>
using Owned = std::unique_ptr<Object, std::integral_constant<decltype(destroy), destroy>>;

class CredentialsRefused : public InputError {
 public:
  using InputError::InputError;
};

struct NatsRequest {
  struct Header {
    const char* name;
    std::string value;
  };

  std::string subject;
  std::string body;
  std::optional<Header> header{};
};

struct Listener {
  std::string subject;
  /// Is held while the handler runs.
  std::mutex mutex;
  /// Empty once it has ended.
  std::function<void(natsMsg& message)> handler;
};

std::span<const std::byte> bytes_of(const natsMsg& message);

/// One socket to one server, through libnats. Once closed, it stays so. Threads may call it at the same time.
class LibnatsSession {
 public:
  /// Throws as `connect_nats` does, and calls the server `name` there. Before libnats 3.11, it waits for as
  /// long as a TLS handshake stalls.
  LibnatsSession(NatsEndpoint server, const NatsOptions& options, const std::string& name);
  LibnatsSession(const LibnatsSession&) = delete;
  LibnatsSession& operator=(const LibnatsSession&) = delete;
  ~LibnatsSession();

  void close();
  bool is_open() const;
  const NatsEndpoint& server() const { return server_; }
  /// Those of its cluster that the server has told of.
  std::vector<NatsEndpoint> other_servers() const;
  std::int64_t max_payload() const;
  std::uint64_t messages_received() const;
  bool was_denied_a_subject() const;

  void publish(const std::string& subject, std::span<const std::byte> message);
  /// Returns false if the socket has failed.
  bool send(const NatsRequest& request, const std::string& reply_subject);
  void subscribe(const std::shared_ptr<Listener>& listener);
  void unsubscribe(const Listener& listener);
  /// Returns whether the server has had all that was sent. libnats measures the limit by the wall clock.
  bool flush(std::chrono::milliseconds limit);

 private:
  using Subscription = Owned<natsSubscription, natsSubscription_Destroy>;

  NatsEndpoint server_;
  Owned<natsConnection, natsConnection_Destroy> connection_;
  std::mutex mutex_;
  std::map<const Listener*, Subscription> subscriptions_;
  /// libnats 3.4 may lock a subscription that was freed while its reader copied a message for it
  /// (https://github.com/nats-io/nats.c/pull/638). So these are kept until the reader has answered a flush.
  std::vector<Subscription> ended_;
};

}  // namespace shardless::nats
