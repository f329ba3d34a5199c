#pragma once

#include "protocol/netcode/netcode_client.hpp"
#include "protocol/reliability/link.hpp"
#include "transport/socket.hpp"

namespace shardless::transport {

using protocol::CloseStatus;
using protocol::ignore_outcome;
using protocol::Link;
using protocol::LinkOptions;
using protocol::NetcodeClient;
using protocol::no_state;
using protocol::OnOutcome;
using protocol::StateWriter;

/// One connection to a `ConnectionServer`. To connect again, make another with a new token and a new socket:
/// the server ignores an address for as long as it counts it as connected.
///
/// Each frame, call `receive` and then `write`. To leave, close the link and go on until `is_finished`.
class ClientConnection {
 public:
  /// Throws `InputError` for a malformed token. Messages may be sent at once, and wait for the connection.
  ClientConnection(ByteView token, std::unique_ptr<Socket> socket, Instant now,
                   const LinkOptions& options = {});

  void receive(Instant now, Link::Handler& handler, OnOutcome on_outcome = ignore_outcome);
  void write(Instant now, StateWriter state = no_state);
  /// Tells the server the reason and finishes, without waiting for queued messages.
  void shut_down(std::string reason, Instant now);

  Link& link() { return link_; }
  const Link& link() const { return link_; }
  bool is_connected() const { return link_.is_open(); }
  /// Null until the connection has ended or failed.
  const CloseStatus* close_status() const;
  bool is_finished() const { return netcode_.state() == NetcodeClient::State::ended; }
  const Drops& drops() const { return netcode_.drops(); }

 private:
  void transmit(Instant now);

  std::unique_ptr<Socket> socket_;
  NetcodeClient netcode_;
  Link link_;
  /// The link's time stands still during the handshake, which has deadlines of its own.
  Instant created_;
  Duration handshake_time_{};
  bool has_hung_up_ = false;
};

}  // namespace shardless::transport
