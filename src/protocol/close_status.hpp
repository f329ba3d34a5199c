#pragma once

#include <cstdint>
#include <string>

namespace shardless::protocol {

/// The first four travel to the peer by their values.
enum class CloseCause : std::uint8_t {
  /// One side chose to close.
  closed,
  wrong_version,
  /// One side sent what the protocol does not allow.
  violation,
  /// A send queue reached its limit.
  overflow,
  timed_out,
  /// The server is full, or refuses the token.
  denied,
  token_expired,
  /// The WebSocket could not be opened, or ended.
  carrier_lost,
};

/// Why a connection ended, or never began.
struct CloseStatus {
  CloseCause cause = CloseCause::closed;
  /// If so, `reason` is whatever bytes the peer chose.
  bool by_peer = false;
  std::string reason;
};

}  // namespace shardless::protocol
