#pragma once

#include "protocol/netcode/drop_warnings.hpp"
#include "protocol/netcode/token_check.hpp"

#include <unordered_map>

namespace shardless::protocol {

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
  /// Handshakes and connections together, so that one user cannot take all. Past this, requests are ignored.
  std::size_t max_connections_of_user = 64;
};

/// The server's half of netcode's handshake.
class Handshake {
 public:
  Handshake(AdmissionOptions options, UnixTime started, SpentTokens& spent, Drops& drops,
            DropWarnings& warnings);

  /// Before any other call, and whenever time has passed.
  void set_time(Instant now, UnixTime date);
  /// For a peer that is not connected. Any answer is added to `out`.
  void on_request(const Peer& peer, ByteView datagram, Datagrams& out);
  /// Likewise. Returns the token if the peer is now a client, which it stays until `release`.
  std::optional<PrivateToken> on_response(const Peer& peer, const SealedPacket& packet, Datagrams& out);
  void release(std::uint64_t client_id);
  void forget_stale_handshakes();

  const AdmissionOptions& options() const { return options_; }

 private:
  struct Pending {
    TokenTag tag;
    PrivateToken token;
    Instant deadline;
  };

  std::optional<PrivateToken> open_token(const SealedToken& sealed, const Peer& peer);
  bool begin_handshake(const PrivateToken& token, const TokenTag& tag, const Peer& peer, Datagrams& out);
  void forget_one_of(std::uint64_t user);
  void reject(const TokenRejection& rejection, const PrivateToken& token, const Peer& peer, Datagrams& out);
  bool deny_if_full(const PrivateToken& token, const Peer& peer, Datagrams& out);
  Challenge make_challenge(const PrivateToken& token);
  bool is_challenge_for(const PrivateToken& token, ByteView challenge) const;
  void answer(const PrivateToken& token, PacketType type, ByteView body, const Peer& peer, Datagrams& out);

  AdmissionOptions options_;
  Drops* drops_;
  DropWarnings* warnings_;
  Instant now_;
  TokenCheck tokens_;
  std::unordered_map<Peer, Pending, PeerHash> handshakes_;
  /// The user of each client id that is connected.
  std::unordered_map<std::uint64_t, std::uint64_t> clients_;
  /// How many handshakes and connections each user has.
  std::unordered_map<std::uint64_t, std::size_t> counts_of_users_;
  Key challenge_key_ = random_key();
  std::uint64_t challenge_sequence_ = 0;
  std::uint64_t answer_sequence_;
};

}  // namespace shardless::protocol
