#pragma once

#include "connection/netcode_packet.hpp"

#include <map>
#include <unordered_map>
#include <unordered_set>

namespace shardless::connection {

struct AdmissionOptions {
  std::uint64_t protocol_id = 0;
  Key key{};
  /// What tokens call this server, whichever socket they come by. No other server with the key may have one
  /// of them.
  std::vector<Address> public_addresses{};
  std::uint32_t max_clients = 16'384;
  /// Past this, requests are ignored until a handshake ends. Clients repeat them.
  std::size_t max_handshakes = 4096;
  /// Past this, the oldest token is forgotten, and all that were issued no later are refused.
  std::size_t max_remembered_tokens = 65'536;
};

/// The same address on another of the server's sockets is another peer.
struct Peer {
  std::uint32_t socket = 0;
  Address address;

  bool operator==(const Peer&) const = default;
};

struct PeerHash {
  std::size_t operator()(const Peer& peer) const noexcept {
    return AddressHash{}(peer.address) + peer.socket;
  }
};

/// The server's half of netcode's handshake. It lets each token in once, which keeps nonces from repeating.
class Doorkeeper {
 public:
  Doorkeeper(AdmissionOptions options, UnixTime started);

  /// For a peer that is not connected. Any answer is added to `out`.
  void on_request(const Peer& peer, ByteView datagram, Instant now, UnixTime date, Datagrams& out,
                  Drops& drops);
  /// Likewise. Returns the token if the peer is now a client, which it stays until `release`.
  std::optional<PrivateToken> on_response(const Peer& peer, const SealedPacket& packet, Datagrams& out,
                                          Drops& drops);
  void release(std::uint64_t client_id) { client_ids_.erase(client_id); }
  void forget_stale_handshakes(Instant now);

  const AdmissionOptions& options() const { return options_; }

 private:
  /// The issue time comes first, so that the oldest token does. The rest is the token's tag.
  using TokenId = std::pair<UnixTime, std::array<std::byte, tag_size>>;
  struct Use {
    Peer peer;
    bool is_spent = false;
  };
  struct Handshake {
    TokenId id;
    PrivateToken token;
    Instant deadline;
  };

  std::optional<PrivateToken> open_token(const SealedToken& sealed, UnixTime date, Drops& drops) const;
  std::optional<Drop> objection_to(const PrivateToken& token, UnixTime date) const;
  bool claim(const TokenId& id, const Peer& peer);
  bool deny_if_full(const PrivateToken& token, const Peer& peer, Datagrams& out, Drops& drops);
  Challenge make_challenge(const PrivateToken& token);
  bool is_challenge_for(const PrivateToken& token, ByteView challenge) const;
  void answer(const PrivateToken& token, PacketType type, ByteView body, const Peer& peer, Datagrams& out);

  AdmissionOptions options_;
  /// A token issued up to then may have been spent without our knowing.
  UnixTime unknown_until_;
  std::map<TokenId, Use> uses_;
  std::unordered_map<Peer, Handshake, PeerHash> handshakes_;
  std::unordered_set<std::uint64_t> client_ids_;
  Key challenge_key_ = random_key();
  std::uint64_t challenge_sequence_ = 0;
  /// Answers share a key with the connection that follows, whose numbers start at zero.
  std::uint64_t answer_sequence_ = std::uint64_t{1} << 63U;
};

}  // namespace shardless::connection
