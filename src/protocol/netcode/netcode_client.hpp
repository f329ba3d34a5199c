#pragma once

#include "protocol/close_status.hpp"
#include "protocol/netcode/netcode_packet.hpp"

namespace shardless::protocol {

/// One connection of a client by the netcode 1.02 standard. Another needs another token.
class NetcodeClient {
 public:
  enum class State : std::uint8_t { requesting, responding, connected, ended };

  /// Throws `InputError` for a malformed token.
  NetcodeClient(ByteView token, Instant now);

  void receive(const Address& from, ByteView datagram, Instant now,
               FunctionRef<void(ByteView payload)> on_payload);
  /// The stream that carries the datagrams has ended.
  void lose_carrier(std::string reason);
  /// Call it after what has arrived was received.
  void check_deadlines(Instant now);
  /// `payload` has 1 to `max_payload` bytes. It is dropped unless the client is connected.
  void send(ByteView payload, Instant now);
  /// Adds a handshake packet or keep-alive, if one is due.
  void keep_alive(Instant now);
  void disconnect();

  /// The caller sends these, and clears them.
  Datagrams& outgoing() { return batch_; }
  const Address& server() const { return token_.parameters.servers[server_index_]; }
  State state() const { return state_; }
  /// Once the state is `ended`.
  const CloseStatus& close_status() const { return close_status_; }
  const Drops& drops() const { return drops_; }

 private:
  bool expects(PacketType type) const;
  void enter(State state, Instant now);
  void try_next_server(CloseStatus failure, Instant now);
  void end(CloseStatus close_status);

  ConnectToken token_;
  /// It counts on from one server to the next, since they share the key.
  PacketSealer sealer_;
  PacketOpener opener_;
  State state_ = State::requesting;
  std::size_t server_index_ = 0;
  Instant started_;
  Instant last_heard_;
  Instant next_send_;
  Challenge challenge_{};
  Datagrams batch_;
  CloseStatus close_status_;
  Drops drops_;
};

}  // namespace shardless::protocol
