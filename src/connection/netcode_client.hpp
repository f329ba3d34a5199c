#pragma once

#include "connection/ending.hpp"
#include "connection/netcode_packet.hpp"

namespace shardless::connection {

/// One connection of a client by the netcode 1.02 standard. Another needs another token.
class NetcodeClient {
 public:
  enum class State : std::uint8_t { requesting, responding, connected, ended };

  /// The socket must outlive it. Throws `InputError` for a malformed token.
  NetcodeClient(ByteView token, Socket& socket, Instant now);

  /// Reads the socket and moves the handshake on.
  void receive(Instant now, FunctionRef<void(ByteView payload)> on_payload);
  /// `payload` has 1 to `max_payload` bytes. It is dropped unless the client is connected.
  void send(ByteView payload, Instant now);
  /// Puts what was sent on the socket, or else a handshake packet or keep-alive if one is due.
  void flush(Instant now);
  void disconnect(Instant now);

  State state() const { return state_; }
  /// Once the state is `ended`.
  const Ending& ending() const { return ending_; }
  const Drops& drops() const { return drops_; }

 private:
  const Address& server() const { return token_.terms.servers[server_index_]; }
  bool expects(PacketType type) const;
  void take(ByteView datagram, Instant now, FunctionRef<void(ByteView payload)> on_payload);
  void check_deadlines(Instant now);
  void enter(State state, Instant now);
  void try_next_server(Ending failure, Instant now);
  void end(Ending ending, Instant now);

  Socket* socket_;
  ConnectToken token_;
  /// It counts on from one server to the next, since they share the key.
  Sealer sealer_;
  Opener opener_;
  State state_ = State::requesting;
  std::size_t server_index_ = 0;
  Instant started_;
  Instant last_heard_;
  Instant next_send_;
  Challenge challenge_{};
  Datagrams batch_;
  Ending ending_;
  Drops drops_;
};

}  // namespace shardless::connection
