#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace shardless::connection {

/// Why a packet was not used. docs/protocol.md explains each.
enum class Drop : std::uint8_t {
  malformed,
  wrong_protocol,
  expired_token,
  wrong_key,
  wrong_server,
  token_before_start,
  token_from_future,
  replayed_token,
  already_connected,
  server_full,
  too_many_handshakes,
  unknown_peer,
  damaged,
  replayed_packet,
  unexpected,
};

class Drops {
 public:
  /// In the order of `Drop`.
  static constexpr auto names = std::to_array<std::string_view>(
      {"malformed", "wrong_protocol", "expired_token", "wrong_key", "wrong_server", "token_before_start",
       "token_from_future", "replayed_token", "already_connected", "server_full", "too_many_handshakes",
       "unknown_peer", "damaged", "replayed_packet", "unexpected"});
  static_assert(names.size() == static_cast<std::size_t>(Drop::unexpected) + 1);

  void count(Drop kind) { ++counts_[static_cast<std::size_t>(kind)]; }
  std::uint64_t operator[](Drop kind) const { return counts_[static_cast<std::size_t>(kind)]; }

 private:
  std::array<std::uint64_t, names.size()> counts_{};
};

}  // namespace shardless::connection
