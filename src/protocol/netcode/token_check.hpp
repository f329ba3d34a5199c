#pragma once

#include "protocol/netcode/netcode_packet.hpp"
#include "protocol/netcode/spent_tokens.hpp"
#include "protocol/netcode/token_clock.hpp"

#include <map>
#include <set>

namespace shardless::protocol {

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

/// Why an authentic token is not taken.
struct TokenRejection {
  Drop kind;
  /// None if the client should only repeat its request, or knows already.
  std::optional<Denial> denial{};
  /// For the log.
  std::string reason{};
};

/// Decides which authentic tokens a server takes. It takes each once, which keeps nonces from repeating.
class TokenCheck {
 public:
  TokenCheck(std::vector<Address> own_addresses, std::size_t max_remembered, SpentTokens& spent,
             UnixTime started);

  /// Before any other call, and whenever time has passed.
  void observe(Instant now, UnixTime wall);
  /// Unless it is rejected, the token belongs to the peer from here on.
  std::optional<TokenRejection> claim(const PrivateToken& token, std::uint64_t expires, const TokenTag& tag,
                                      const Peer& peer);
  /// For a token that was claimed, and is about to connect.
  std::optional<TokenRejection> spend(const PrivateToken& token, const TokenTag& tag);
  /// How far the token's time of issue is ahead of the server's clock.
  double lead_seconds(const PrivateToken& token) const;

 private:
  struct Use {
    Peer peer;
    bool is_spent = false;
  };

  std::optional<TokenRejection> check_addresses(const ConnectionParameters& parameters) const;
  std::optional<TokenRejection> check_times(const PrivateToken& token, std::uint64_t expires);
  Use remember(const TokenTag& tag, UnixTime issued, const Use& use);

  std::vector<Address> own_addresses_;
  std::size_t max_remembered_;
  TokenClock clock_;
  SpentTokens* spent_;
  /// A token issued up to then may have been spent without our knowing. None until the clock has been read.
  std::optional<TokenClock::Moment> unknown_until_;
  std::map<TokenTag, Use> uses_;
  /// By the time of issue, or of arrival if that came first.
  std::set<std::pair<TokenClock::Moment, TokenTag>> by_age_;
};

}  // namespace shardless::protocol
