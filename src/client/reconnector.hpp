#pragma once

#include "transport/client_connection.hpp"
#include "transport/memory/delay_line.hpp"

#include <shardless/client/client.hpp>

#include <future>

namespace shardless::client_side {

/// A client's time and sockets. As it stands, they are the real ones.
struct ClientPlatform {
  std::function<Instant()> now = [] { return system_clock().now(); };
  /// If it is set, tickets are fetched on the client's own thread.
  std::function<std::unique_ptr<transport::Socket>()> open_socket{};
};

transport::PathConditions conditions_of(const NetworkConditions& conditions);

/// Fetches tickets and opens connections, less and less often, for up to `patience_seconds`.
class Reconnector {
 public:
  Reconnector(const ClientOptions& options, const ClientPlatform& platform,
              const protocol::LinkOptions& link);

  /// Begins a series of attempts.
  void begin(Instant now);
  /// Null unless another attempt has just begun. `problem` is told why one could not.
  std::unique_ptr<transport::ClientConnection> poll(Instant now, std::string& problem);
  bool has_given_up(Instant now) const { return now >= deadline_ && attempts_ > 0; }
  void note_failure(Instant now);

 private:
  std::unique_ptr<transport::Socket> open_socket(const Ticket& ticket) const;

  const ClientOptions* options_;
  const ClientPlatform* platform_;
  protocol::LinkOptions link_;
  std::future<Ticket> ticket_;
  Instant next_attempt_;
  Instant deadline_;
  int attempts_ = 0;
};

}  // namespace shardless::client_side
