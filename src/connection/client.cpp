#include "connection/client.hpp"

namespace shardless::connection {

Client::Client(ByteView token, std::unique_ptr<Socket> socket, Instant now, const LinkOptions& options)
    : socket_(std::move(socket)), netcode_(token, *socket_, now), link_(options, now), created_(now) {}

void Client::receive(Instant now, Link::Handler& handler, OnOutcome on_outcome) {
  if (netcode_.state() < NetcodeClient::State::connected) handshake_time_ = now - created_;
  netcode_.receive(now, [&](ByteView payload) { link_.receive(payload, now - handshake_time_, handler); });
  if (is_finished()) return link_.abandon(netcode_.ending());
  link_.update(now - handshake_time_, on_outcome);
  const bool gave_up_connecting = link_.ending() && netcode_.state() != NetcodeClient::State::connected;
  if (link_.is_finished() || gave_up_connecting) netcode_.disconnect(now);
}

void Client::write(Instant now, StateWriter state) {
  if (netcode_.state() == NetcodeClient::State::connected) {
    std::array<std::byte, max_payload> packet;
    while (const std::size_t size = link_.write(packet, now - handshake_time_, state))
      netcode_.send({packet.data(), size}, now);
  }
  netcode_.flush(now);
}

void Client::shut_down(std::string reason, Instant now) {
  if (is_finished()) return;
  link_.close(std::move(reason));
  std::array<std::byte, max_payload> packet;
  const std::size_t size = link_.write_last_words(packet);
  for (int copy = 0; copy < last_words_copies; ++copy) netcode_.send({packet.data(), size}, now);
  netcode_.disconnect(now);
}

const Ending* Client::ending() const { return link_.ending() ? &*link_.ending() : nullptr; }

}  // namespace shardless::connection
