#include "protocol/netcode/handshake.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::protocol {
namespace {

/// Also for a token that has no timeout.
constexpr Duration longest_handshake = std::chrono::seconds{30};

using PlainChallenge = std::array<std::byte, sizeof(Challenge) - sizeof(std::uint64_t) - tag_size>;

/// Answers share a key with the connection that follows, whose numbers start at zero, and with the answers
/// that an earlier run of the server gave to the same token.
std::uint64_t first_answer_sequence() {
  std::uint64_t random = 0;
  fill_randomly(std::as_writable_bytes(std::span{&random, 1}));
  return (std::uint64_t{1} << 63U) | (random >> 2U);
}

}  // namespace

Handshake::Handshake(AdmissionOptions options, UnixTime started, SpentTokens& spent, Drops& drops,
                     DropWarnings& warnings)
    : options_(std::move(options)),
      drops_(&drops),
      warnings_(&warnings),
      tokens_(options_.public_addresses, options_.max_remembered_tokens, spent, started),
      answer_sequence_(first_answer_sequence()) {
  if (options_.key == Key{}) throw UsageError("a server needs a key, and one of only zeros is no secret");
  if (options_.public_addresses.empty()) throw UsageError("a server needs at least one of public_addresses");
  if (options_.max_clients == 0 || options_.max_handshakes == 0 || options_.max_remembered_tokens == 0)
    throw UsageError("max_clients, max_handshakes and max_remembered_tokens must be at least 1");
}

void Handshake::set_time(Instant now, UnixTime date) {
  now_ = now;
  tokens_.observe(now, date);
}

void Handshake::on_request(const Peer& peer, ByteView datagram, Datagrams& out) {
  const auto sealed = read_request(datagram);
  if (!sealed) return drops_->count(Drop::malformed);
  const auto token = open_token(*sealed, peer);
  if (!token) return;
  TokenTag tag;
  std::ranges::copy(std::span{sealed->bytes}.last<tag_size>(), tag.begin());
  if (const auto rejection = tokens_.claim(*token, sealed->expires, tag, peer))
    return reject(*rejection, *token, peer, out);
  if (clients_.contains(token->client_id)) {
    return reject({Drop::already_connected, std::nullopt,
                   "its token's client id is connected already; a minter must draw each at random"},
                  *token, peer, out);
  }
  if (!deny_if_full(*token, peer, out) && begin_handshake(*token, tag, peer, out))
    answer(*token, PacketType::challenge, make_challenge(*token), peer, out);
}

bool Handshake::begin_handshake(const PrivateToken& token, const TokenTag& tag, const Peer& peer,
                                Datagrams& out) {
  if (const auto known = handshakes_.find(peer); known != handshakes_.end()) {
    if (known->second.tag == tag) return true;
    forget_one_of(known->second.token.user_data.user);
    handshakes_.erase(known);
  }
  const auto past = [&](std::string_view name, std::size_t limit) {
    reject({Drop::too_many_handshakes, std::nullopt, fmt::format("{} is {}", name, limit)}, token, peer, out);
    return false;
  };
  if (handshakes_.size() >= options_.max_handshakes) return past("max_handshakes", options_.max_handshakes);
  std::size_t& count = counts_of_users_[token.user_data.user];
  if (count >= options_.max_connections_of_user)
    return past("max_connections_of_user", options_.max_connections_of_user);
  ++count;
  handshakes_[peer] = {tag, token, now_ + std::min(silence_limit(token.parameters), longest_handshake)};
  return true;
}

std::optional<PrivateToken> Handshake::on_response(const Peer& peer, const SealedPacket& packet,
                                                   Datagrams& out) {
  const auto refuse = [&](Drop kind) {
    drops_->count(kind);
    return std::nullopt;
  };
  const auto handshake = handshakes_.find(peer);
  if (handshake == handshakes_.end()) return refuse(Drop::unknown_peer);
  const PrivateToken& token = handshake->second.token;
  PacketOpener::Buffer buffer;
  const auto challenge =
      PacketOpener{options_.protocol_id, token.parameters.client_to_server}.open(packet, buffer, *drops_);
  if (!challenge) return std::nullopt;
  if (!is_challenge_for(token, *challenge)) return refuse(Drop::damaged);
  if (clients_.contains(token.client_id)) return refuse(Drop::already_connected);
  if (deny_if_full(token, peer, out)) return std::nullopt;
  if (const auto rejection = tokens_.spend(token, handshake->second.tag)) {
    reject(*rejection, token, peer, out);
    return std::nullopt;
  }
  if (const double lead = tokens_.lead_seconds(token); lead >= 1) {
    warnings_->add(Drop::token_from_future, now_, [&] {
      return fmt::format(
          "the clock of the tokens' minter is {:.1f} s ahead of this server's, so its tokens "
          "last that much longer; set the clocks",
          lead);
    });
  }
  clients_.emplace(token.client_id, token.user_data.user);
  return std::move(handshakes_.extract(handshake).mapped().token);
}

void Handshake::forget_one_of(std::uint64_t user) {
  if (--counts_of_users_.at(user) == 0) counts_of_users_.erase(user);
}

void Handshake::release(std::uint64_t client_id) { forget_one_of(clients_.extract(client_id).mapped()); }

void Handshake::forget_stale_handshakes() {
  std::erase_if(handshakes_, [&](const auto& entry) {
    const bool is_stale = entry.second.deadline < now_;
    if (is_stale) forget_one_of(entry.second.token.user_data.user);
    return is_stale;
  });
}

std::optional<PrivateToken> Handshake::open_token(const SealedToken& sealed, const Peer& peer) {
  const auto refuse = [&](Drop kind, FunctionRef<std::string()> reason) {
    drops_->count(kind);
    warnings_->add(kind, now_, [&] {
      return fmt::format("a client at {} is refused: {}", peer.address.text(), reason());
    });
    return std::nullopt;
  };
  if (sealed.protocol_id != options_.protocol_id) {
    return refuse(Drop::wrong_protocol, [&] {
      return fmt::format("its token has the protocol id {:#x}, not {:#x}", sealed.protocol_id,
                         options_.protocol_id);
    });
  }
  try {
    if (auto token = PrivateToken::open(sealed, options_.key)) return token;
  } catch (const InputError& error) {
    return refuse(Drop::malformed, [&] { return std::string{error.what()}; });
  }
  return refuse(Drop::wrong_key,
                [] { return std::string{"its token was minted with another key, or is damaged"}; });
}

void Handshake::reject(const TokenRejection& rejection, const PrivateToken& token, const Peer& peer,
                       Datagrams& out) {
  drops_->count(rejection.kind);
  if (rejection.denial)
    answer(token, PacketType::denied, std::as_bytes(std::span{&*rejection.denial, 1}), peer, out);
  if (rejection.reason.empty()) return;
  warnings_->add(rejection.kind, now_, [&] {
    return fmt::format("user {} at {} is refused: {}", token.user_data.user, peer.address.text(),
                       rejection.reason);
  });
}

bool Handshake::deny_if_full(const PrivateToken& token, const Peer& peer, Datagrams& out) {
  if (clients_.size() < options_.max_clients) return false;
  reject({Drop::server_full, std::nullopt,
          fmt::format("the server is full; max_clients is {}", options_.max_clients)},
         token, peer, out);
  answer(token, PacketType::denied, {}, peer, out);
  return true;
}

Challenge Handshake::make_challenge(const PrivateToken& token) {
  PlainChallenge plain{};
  SpanWriter contents{plain};
  contents.number(token.client_id);
  token.user_data.write(contents);
  Challenge challenge{};
  SpanWriter out{challenge};
  out.number(challenge_sequence_);
  encrypt(out.rest().data(), plain, {}, challenge_sequence_++, challenge_key_);
  return challenge;
}

bool Handshake::is_challenge_for(const PrivateToken& token, ByteView challenge) const {
  ByteReader in{challenge};
  const auto sequence = in.number<std::uint64_t>();
  PlainChallenge plain;
  return decrypt(plain.data(), in.raw(in.remaining()), {}, sequence, challenge_key_) &&
         ByteReader{plain}.number<std::uint64_t>() == token.client_id;
}

void Handshake::answer(const PrivateToken& token, PacketType type, ByteView body, const Peer& peer,
                       Datagrams& out) {
  PacketSealer{options_.protocol_id, token.parameters.server_to_client, answer_sequence_++}.seal(
      type, body, peer.address, out);
}

}  // namespace shardless::protocol
