#pragma once

#include <shardless/core/bytes.hpp>
#include <shardless/sim/destination.hpp>

#include <string>

namespace shardless {

/// All that a client needs for one connection. The token holds that connection's keys, so keep it secret.
struct Ticket {
  /// A netcode 1.02 connect token, which names the gateway's UDP address.
  Bytes token{};
  /// Such as `wss://example.com/play`. Empty: connect by UDP.
  std::string websocket{};
};

struct TokenRequest {
  /// Not 0.
  UserId user{};
  /// The gateway's public UDP address, such as `203.0.113.7:7777`, also for a client that comes by WebSocket.
  std::string gateway{};
  /// At most 240 bytes, which the game gets in `Connected`. The client can neither read nor change them.
  Bytes data{};
  /// How long the client has to connect.
  int lifetime_seconds = 30;
  /// The silence after which either side gives the connection up.
  int timeout_seconds = 5;
};

/// 64 hexadecimal digits from the system's secure source, for the gateways and for whoever mints their
/// tokens.
std::string new_key();
/// Throws `InputError`, which never repeats what the file holds.
std::string read_key_file(const std::string& path);
/// A token is good for one connection. Throws `InputError`.
Bytes mint_token(const TokenRequest& request, std::string_view key);

}  // namespace shardless
