#include "connection/doorkeeper.hpp"

#include <shardless/core/error.hpp>

namespace shardless::connection {
namespace {

/// Also for a token that has no timeout.
constexpr Duration longest_handshake = std::chrono::seconds{30};

using PlainChallenge = std::array<std::byte, sizeof(Challenge) - sizeof(std::uint64_t) - tag_size>;

}  // namespace

Doorkeeper::Doorkeeper(AdmissionOptions options, UnixTime started)
    : options_(std::move(options)), unknown_until_(started) {
  if (options_.key == Key{}) throw UsageError("a server needs a key, and one of only zeros is no secret");
  if (options_.public_addresses.empty()) throw UsageError("a server needs at least one of public_addresses");
  if (options_.max_clients == 0 || options_.max_handshakes == 0 || options_.max_remembered_tokens == 0)
    throw UsageError("max_clients, max_handshakes and max_remembered_tokens must be at least 1");
}

void Doorkeeper::on_request(const Peer& peer, ByteView datagram, Instant now, UnixTime date, Datagrams& out,
                            Drops& drops) {
  const auto sealed = read_request(datagram);
  if (!sealed) return drops.count(Drop::malformed);
  const auto token = open_token(*sealed, date, drops);
  if (!token) return;
  if (const auto objection = objection_to(*token, date)) return drops.count(*objection);
  TokenId id{token->identity.issued, {}};
  std::ranges::copy(std::span{sealed->bytes}.last<tag_size>(), id.second.begin());
  if (!claim(id, peer)) return drops.count(Drop::replayed_token);
  if (client_ids_.contains(token->client_id)) return drops.count(Drop::already_connected);
  if (deny_if_full(*token, peer, out, drops)) return;

  const auto known = handshakes_.find(peer);
  if (known == handshakes_.end() && handshakes_.size() >= options_.max_handshakes)
    return drops.count(Drop::too_many_handshakes);
  if (known == handshakes_.end() || known->second.id != id)
    handshakes_[peer] = {id, *token, now + std::min(silence_limit(token->terms), longest_handshake)};
  answer(*token, PacketType::challenge, make_challenge(*token), peer, out);
}

std::optional<PrivateToken> Doorkeeper::on_response(const Peer& peer, const SealedPacket& packet,
                                                    Datagrams& out, Drops& drops) {
  const auto refuse = [&](Drop kind) {
    drops.count(kind);
    return std::nullopt;
  };
  const auto handshake = handshakes_.find(peer);
  if (handshake == handshakes_.end()) return refuse(Drop::unknown_peer);
  const PrivateToken& token = handshake->second.token;
  Opener::Buffer buffer;
  const auto challenge =
      Opener{options_.protocol_id, token.terms.client_to_server}.open(packet, buffer, drops);
  if (!challenge) return std::nullopt;
  if (!is_challenge_for(token, *challenge)) return refuse(Drop::damaged);
  if (client_ids_.contains(token.client_id)) return refuse(Drop::already_connected);
  const auto use = uses_.find(handshake->second.id);
  if (use == uses_.end()) return refuse(Drop::token_before_start);
  if (deny_if_full(token, peer, out, drops)) return std::nullopt;

  use->second.is_spent = true;
  client_ids_.insert(token.client_id);
  return std::move(handshakes_.extract(handshake).mapped().token);
}

void Doorkeeper::forget_stale_handshakes(Instant now) {
  std::erase_if(handshakes_, [&](const auto& entry) { return entry.second.deadline < now; });
}

std::optional<PrivateToken> Doorkeeper::open_token(const SealedToken& sealed, UnixTime date,
                                                   Drops& drops) const {
  if (sealed.protocol_id != options_.protocol_id) {
    drops.count(Drop::wrong_protocol);
  } else if (sealed.expires <= unix_seconds(date)) {
    drops.count(Drop::expired_token);
  } else {
    try {
      if (auto token = PrivateToken::open(sealed, options_.key)) return token;
      drops.count(Drop::wrong_key);
    } catch (const InputError&) {
      drops.count(Drop::malformed);
    }
  }
  return std::nullopt;
}

std::optional<Drop> Doorkeeper::objection_to(const PrivateToken& token, UnixTime date) const {
  // A token that also names another server could be spent at both.
  for (const Address& server : token.terms.servers) {
    if (std::ranges::count(options_.public_addresses, server) == 0) return Drop::wrong_server;
  }
  if (token.identity.issued <= unknown_until_) return Drop::token_before_start;
  // From a minter whose clock is ahead. Spent now, it would look new to a server that restarts soon.
  if (token.identity.issued > date) return Drop::token_from_future;
  return std::nullopt;
}

bool Doorkeeper::claim(const TokenId& id, const Peer& peer) {
  const Use use = uses_.try_emplace(id, Use{peer}).first->second;
  if (uses_.size() > options_.max_remembered_tokens) {
    unknown_until_ = uses_.begin()->first.first;
    uses_.erase(uses_.begin());
  }
  return use.peer == peer && !use.is_spent;
}

bool Doorkeeper::deny_if_full(const PrivateToken& token, const Peer& peer, Datagrams& out, Drops& drops) {
  if (client_ids_.size() < options_.max_clients) return false;
  drops.count(Drop::server_full);
  answer(token, PacketType::denied, {}, peer, out);
  return true;
}

Challenge Doorkeeper::make_challenge(const PrivateToken& token) {
  PlainChallenge plain{};
  SpanWriter contents{plain};
  contents.number(token.client_id);
  token.identity.write(contents);
  Challenge challenge{};
  SpanWriter out{challenge};
  out.number(challenge_sequence_);
  encrypt(out.rest().data(), plain, {}, challenge_sequence_++, challenge_key_);
  return challenge;
}

bool Doorkeeper::is_challenge_for(const PrivateToken& token, ByteView challenge) const {
  ByteReader in{challenge};
  const auto sequence = in.number<std::uint64_t>();
  PlainChallenge plain;
  return decrypt(plain.data(), in.raw(in.remaining()), {}, sequence, challenge_key_) &&
         ByteReader{plain}.number<std::uint64_t>() == token.client_id;
}

void Doorkeeper::answer(const PrivateToken& token, PacketType type, ByteView body, const Peer& peer,
                        Datagrams& out) {
  Sealer{options_.protocol_id, token.terms.server_to_client, answer_sequence_++}.seal(type, body,
                                                                                      peer.address, out);
}

}  // namespace shardless::connection
