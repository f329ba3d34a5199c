#include "transport/client_connection.hpp"

namespace shardless::transport {

using protocol::close_packet_copies;
using protocol::max_payload;

ClientConnection::ClientConnection(ByteView token, std::unique_ptr<Socket> socket, Instant now,
                                   const LinkOptions& options)
    : socket_(std::move(socket)), netcode_(token, now), link_(options, now), created_(now) {}

void ClientConnection::receive(Instant now, Link::Handler& handler, OnOutcome on_outcome) {
  if (netcode_.state() < NetcodeClient::State::connected) handshake_time_ = now - created_;
  socket_->receive(now, [&](const Address& from, ByteView datagram) {
    netcode_.receive(from, datagram, now,
                     [&](ByteView payload) { link_.receive(payload, now - handshake_time_, handler); });
  });
  socket_->take_hang_ups(
      [&](const Address&, std::string_view reason) { netcode_.lose_carrier(std::string{reason}); });
  netcode_.check_deadlines(now);
  if (is_finished()) {
    link_.abandon(netcode_.close_status());
  } else {
    link_.update(now - handshake_time_, on_outcome);
    const bool gave_up_connecting =
        link_.close_status() && netcode_.state() != NetcodeClient::State::connected;
    if (link_.is_finished() || gave_up_connecting) netcode_.disconnect();
  }
  if (is_finished()) transmit(now);
}

void ClientConnection::write(Instant now, StateWriter state) {
  if (netcode_.state() == NetcodeClient::State::connected) {
    std::array<std::byte, max_payload> packet;
    while (const std::size_t size = link_.write(packet, now - handshake_time_, state))
      netcode_.send({packet.data(), size}, now);
  }
  netcode_.keep_alive(now);
  transmit(now);
}

void ClientConnection::shut_down(std::string reason, Instant now) {
  if (is_finished()) return;
  link_.close(std::move(reason));
  std::array<std::byte, max_payload> packet;
  const std::size_t size = link_.write_close(packet);
  for (int copy = 0; copy < close_packet_copies; ++copy) netcode_.send({packet.data(), size}, now);
  netcode_.disconnect();
  transmit(now);
}

void ClientConnection::transmit(Instant now) {
  Datagrams& outgoing = netcode_.outgoing();
  if (outgoing.size() != 0) socket_->send(outgoing, now);
  outgoing.clear();
  if (is_finished() && !std::exchange(has_hung_up_, true)) socket_->hang_up(netcode_.server(), now);
}

const CloseStatus* ClientConnection::close_status() const {
  return link_.close_status() ? &*link_.close_status() : nullptr;
}

}  // namespace shardless::transport
