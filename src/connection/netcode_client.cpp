#include "connection/netcode_client.hpp"

#include <fmt/core.h>

namespace shardless::connection {

NetcodeClient::NetcodeClient(ByteView token, Socket& socket, Instant now)
    : socket_(&socket),
      token_(ConnectToken::parse(token)),
      sealer_(token_.sealed.protocol_id, token_.terms.client_to_server),
      opener_(token_.sealed.protocol_id, token_.terms.server_to_client),
      started_(now),
      last_heard_(now),
      next_send_(now) {
  prepare_ciphers();
}

void NetcodeClient::receive(Instant now, FunctionRef<void(ByteView)> on_payload) {
  socket_->receive(now, [&](const Address& from, ByteView datagram) {
    if (from != server()) return drops_.count(Drop::unknown_peer);
    take(datagram, now, on_payload);
  });
  socket_->take_hang_ups([&](const Address&, std::string_view reason) {
    if (state_ != State::ended) end({Cause::carrier_lost, false, std::string{reason}}, now);
  });
  if (state_ != State::ended) check_deadlines(now);
}

bool NetcodeClient::expects(PacketType type) const {
  switch (state_) {
    case State::requesting:
      return type == PacketType::challenge || type == PacketType::denied;
    case State::responding:
      return type == PacketType::keep_alive || type == PacketType::denied;
    case State::connected:
      return type >= PacketType::keep_alive;
    default:
      return false;
  }
}

void NetcodeClient::take(ByteView datagram, Instant now, FunctionRef<void(ByteView)> on_payload) {
  const auto packet = SealedPacket::parse(datagram);
  if (!packet) return drops_.count(Drop::malformed);
  if (!expects(packet->type)) return drops_.count(Drop::unexpected);
  Opener::Buffer buffer;
  const auto body = opener_.open(*packet, buffer, drops_);
  if (!body) return;
  last_heard_ = now;
  if (packet->type == PacketType::payload) {
    on_payload(*body);
  } else if (packet->type == PacketType::challenge) {
    std::ranges::copy(*body, challenge_.begin());
    enter(State::responding, now);
  } else if (packet->type == PacketType::denied) {
    try_next_server(
        {Cause::denied, true, fmt::format("the server at {} {}", server().text(), denial_text(*body))}, now);
  } else if (packet->type == PacketType::disconnect) {
    end({Cause::closed, true, {}}, now);
  } else if (state_ == State::responding) {
    enter(State::connected, now);
  }
}

void NetcodeClient::check_deadlines(Instant now) {
  // A player's own clock may be far off, so only the token's length of life counts.
  const std::uint64_t lifetime = token_.sealed.expires - token_.created;
  if (state_ != State::connected && in_seconds(now - started_) >= static_cast<double>(lifetime))
    return end(
        {Cause::token_expired, false, fmt::format("the token expired before {} took it", server().text())},
        now);
  if (now - last_heard_ <= silence_limit(token_.terms)) return;
  Ending silence{
      Cause::timed_out, false,
      fmt::format("the server at {} was silent for {} s", server().text(), token_.terms.timeout_seconds)};
  if (state_ == State::connected) return end(std::move(silence), now);
  if (state_ == State::requesting) silence.reason += "; it cannot be reached, or does not accept the token";
  try_next_server(std::move(silence), now);
}

void NetcodeClient::send(ByteView payload, Instant now) {
  if (state_ != State::connected) return;
  sealer_.seal(PacketType::payload, payload, server(), batch_);
  next_send_ = now + netcode_interval;
}

void NetcodeClient::flush(Instant now) {
  if (state_ != State::ended && now >= next_send_) {
    next_send_ = now + netcode_interval;
    if (state_ == State::requesting) {
      write_request(token_.sealed, server(), batch_);
    } else if (state_ == State::responding) {
      sealer_.seal(PacketType::response, challenge_, server(), batch_);
    } else {
      sealer_.seal(PacketType::keep_alive, std::array<std::byte, 8>{}, server(), batch_);
    }
  }
  if (batch_.size() != 0) socket_->send(batch_, now);
  batch_.clear();
}

void NetcodeClient::disconnect(Instant now) {
  if (state_ == State::ended) return;
  // A server that has our response may already count us as connected.
  for (int copy = 0; state_ != State::requesting && copy < disconnect_copies; ++copy)
    sealer_.seal(PacketType::disconnect, {}, server(), batch_);
  end({}, now);
}

void NetcodeClient::enter(State state, Instant now) {
  state_ = state;
  last_heard_ = next_send_ = now;
}

void NetcodeClient::try_next_server(Ending failure, Instant now) {
  if (server_index_ + 1 == token_.terms.servers.size()) return end(std::move(failure), now);
  ++server_index_;
  enter(State::requesting, now);
}

void NetcodeClient::end(Ending ending, Instant now) {
  state_ = State::ended;
  ending_ = std::move(ending);
  flush(now);
  socket_->hang_up(server(), now);
}

}  // namespace shardless::connection
