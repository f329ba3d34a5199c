#pragma once

#include "protocol/address.hpp"
#include "protocol/netcode/cipher.hpp"

#include <chrono>
#include <optional>

namespace shardless::protocol {

/// Whole seconds could not tell whether a token is older than a server that started in the same second.
using UnixTime = std::chrono::sys_time<std::chrono::microseconds>;

inline UnixTime unix_now() {
  return std::chrono::floor<UnixTime::duration>(std::chrono::system_clock::now());
}

inline std::uint64_t unix_seconds(UnixTime time) {
  return std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count();
}

inline constexpr std::size_t token_size = 2048;
inline constexpr auto netcode_version =
    std::bit_cast<std::array<std::byte, 13>>(std::to_array("NETCODE 1.02"));

/// netcode's 256 bytes of user data. Only the minter and the server can read them.
struct TokenUserData {
  std::uint64_t user = 0;
  UnixTime issued{};
  /// Padded with zeros.
  std::array<std::byte, 240> game_data{};
  /// It has no room in the user data, and follows that in the token. A netcode library leaves it at 0.
  std::uint8_t game_data_size = 0;

  /// Without the padding: the zeros at the end that lie beyond the stated size.
  ByteView given_data() const;
  void write(SpanWriter& out) const;
  static TokenUserData read(ByteReader& in);
};

struct TokenOptions {
  std::uint64_t protocol_id = 0;
  /// One of the server's `public_addresses`.
  Address server{};
  std::uint64_t user = 0;
  /// At most 240 bytes.
  ByteView game_data{};
  /// How long the client has to connect.
  std::chrono::seconds lifetime{30};
  /// The silence after which either side gives the connection up. A negative one never ends, for debugging.
  std::chrono::seconds timeout{10};
};

/// A token for one connection. It holds that connection's keys, so it must reach the client in secret. Throws
/// `InputError` for options that are out of range.
Bytes mint_token(const TokenOptions& options, const Key& key, UnixTime now);

/// What both the client's and the server's part of a token say.
struct ConnectionParameters {
  std::int32_t timeout_seconds = 0;
  std::vector<Address> servers;
  Key client_to_server{};
  Key server_to_client{};

  void write(SpanWriter& out) const;
  static ConnectionParameters read(ByteReader& in);
};

/// The part that only the server can open, with what it needs to do so.
struct SealedToken {
  std::uint64_t protocol_id = 0;
  std::uint64_t expires = 0;
  LongNonce nonce{};
  std::array<std::byte, 1024> bytes{};
};

/// A token as a client sees it.
struct ConnectToken {
  std::uint64_t created = 0;
  SealedToken sealed;
  ConnectionParameters parameters;

  /// Throws `InputError`.
  static ConnectToken parse(ByteView bytes);
};

/// A token as the server sees it.
struct PrivateToken {
  std::uint64_t client_id = 0;
  ConnectionParameters parameters;
  TokenUserData user_data;

  SealedToken seal(std::uint64_t protocol_id, std::uint64_t expires, const Key& key) const;
  /// Nothing if the key is wrong or a byte was changed. Throws `InputError` if the minter wrote nonsense.
  static std::optional<PrivateToken> open(const SealedToken& sealed, const Key& key);
};

}  // namespace shardless::protocol
