#include "protocol/netcode/netcode_client.hpp"

#include <fmt/format.h>

namespace shardless::protocol {

NetcodeClient::NetcodeClient(ByteView token, Instant now)
    : token_(ConnectToken::parse(token)),
      sealer_(token_.sealed.protocol_id, token_.parameters.client_to_server),
      opener_(token_.sealed.protocol_id, token_.parameters.server_to_client),
      started_(now),
      last_heard_(now),
      next_send_(now) {
  prepare_ciphers();
}

void NetcodeClient::lose_carrier(std::string reason) {
  if (state_ != State::ended) end({CloseCause::carrier_lost, false, std::move(reason)});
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

void NetcodeClient::receive(const Address& from, ByteView datagram, Instant now,
                            FunctionRef<void(ByteView)> on_payload) {
  if (from != server()) return drops_.count(Drop::unknown_peer);
  const auto packet = SealedPacket::parse(datagram);
  if (!packet) return drops_.count(Drop::malformed);
  if (!expects(packet->type)) return drops_.count(Drop::unexpected);
  PacketOpener::Buffer buffer;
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
        {CloseCause::denied, true, fmt::format("the server at {} {}", server().text(), denial_text(*body))},
        now);
  } else if (packet->type == PacketType::disconnect) {
    end({CloseCause::closed, true, {}});
  } else if (state_ == State::responding) {
    enter(State::connected, now);
  }
}

void NetcodeClient::check_deadlines(Instant now) {
  if (state_ == State::ended) return;
  // A player's own clock may be far off, so only the token's length of life counts.
  const std::uint64_t lifetime = token_.sealed.expires - token_.created;
  if (state_ != State::connected && in_seconds(now - started_) >= static_cast<double>(lifetime))
    return end({CloseCause::token_expired, false,
                fmt::format("the token expired before {} took it", server().text())});
  if (now - last_heard_ <= silence_limit(token_.parameters)) return;
  CloseStatus silence{CloseCause::timed_out, false,
                      fmt::format("the server at {} was silent for {} s", server().text(),
                                  token_.parameters.timeout_seconds)};
  if (state_ == State::connected) return end(std::move(silence));
  if (state_ == State::requesting) silence.reason += "; it cannot be reached, or does not accept the token";
  try_next_server(std::move(silence), now);
}

void NetcodeClient::send(ByteView payload, Instant now) {
  if (state_ != State::connected) return;
  sealer_.seal(PacketType::payload, payload, server(), batch_);
  next_send_ = now + netcode_interval;
}

void NetcodeClient::keep_alive(Instant now) {
  if (state_ == State::ended || now < next_send_) return;
  next_send_ = now + netcode_interval;
  if (state_ == State::requesting) {
    write_request(token_.sealed, server(), batch_);
  } else if (state_ == State::responding) {
    sealer_.seal(PacketType::response, challenge_, server(), batch_);
  } else {
    sealer_.seal(PacketType::keep_alive, std::array<std::byte, 8>{}, server(), batch_);
  }
}

void NetcodeClient::disconnect() {
  if (state_ == State::ended) return;
  // A server that has our response may already count us as connected.
  for (int copy = 0; state_ != State::requesting && copy < disconnect_copies; ++copy)
    sealer_.seal(PacketType::disconnect, {}, server(), batch_);
  end({});
}

void NetcodeClient::enter(State state, Instant now) {
  state_ = state;
  last_heard_ = next_send_ = now;
}

void NetcodeClient::try_next_server(CloseStatus failure, Instant now) {
  if (server_index_ + 1 == token_.parameters.servers.size()) return end(std::move(failure));
  ++server_index_;
  enter(State::requesting, now);
}

void NetcodeClient::end(CloseStatus close_status) {
  state_ = State::ended;
  close_status_ = std::move(close_status);
}

}  // namespace shardless::protocol
