#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace shardless::protocol {

/// Why a packet was not used, or not sent. docs/internals/protocol.md explains each.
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
  no_issue_time,
  receive_buffer_full,
  send_buffer_full,
  send_failed,
};

class Drops {
 public:
  /// In the order of `Drop`.
  static constexpr auto names = std::to_array<std::string_view>(
      {"malformed", "wrong_protocol", "expired_token", "wrong_key", "wrong_server", "token_before_start",
       "token_from_future", "replayed_token", "already_connected", "server_full", "too_many_handshakes",
       "unknown_peer", "damaged", "replayed_packet", "unexpected", "no_issue_time", "receive_buffer_full",
       "send_buffer_full", "send_failed"});
  static_assert(names.size() == static_cast<std::size_t>(Drop::send_failed) + 1);

  void count(Drop kind, std::uint64_t packets = 1) { counts_[static_cast<std::size_t>(kind)] += packets; }
  void add(const Drops& other) {
    for (std::size_t kind = 0; kind < names.size(); ++kind) counts_[kind] += other.counts_[kind];
  }
  std::uint64_t operator[](Drop kind) const { return counts_[static_cast<std::size_t>(kind)]; }

 private:
  std::array<std::uint64_t, names.size()> counts_{};
};

}  // namespace shardless::protocol
