#pragma once

#include "protocol/close_status.hpp"
#include "protocol/packet_bytes.hpp"

#include <optional>

namespace shardless::protocol {

/// Of everything in docs/internals/protocol.md that lies above netcode.
inline constexpr std::uint16_t wire_version = 2;

/// What a side says of the packets that it has had.
struct Acknowledgement {
  static constexpr std::uint8_t unknown_delay = 255;
  static constexpr std::size_t max_bytes = 128;

  std::uint16_t newest = 0;
  /// How long ago the newest came.
  std::uint8_t delay_ms = 0;
  /// Bit i says that packet `newest - i` was accepted. With no bytes, there is no acknowledgement.
  ByteView bits;
};

struct LinkHeader {
  std::optional<std::uint16_t> version;
  /// It asks to be acknowledged, though it may hold nothing.
  bool is_probe = false;
  bool has_reliable = false;
  bool has_unreliable = false;
  std::uint16_t number = 0;
  Acknowledgement acknowledgement;
  /// The acknowledgement's length gets a byte of its own, even if it is short.
  bool is_padded = false;

  bool has_length_byte() const;
  std::size_t size() const;
  void write(SpanWriter& out) const;
  /// Stops after a version that is not `own_version`. Throws `InputError`.
  static LinkHeader read(ByteReader& in, std::uint16_t own_version);
};

// The close packet is the same in every version.

inline constexpr std::size_t max_reason = 1024;

bool is_close_packet(ByteView packet);
/// Cuts the reason to `max_reason` bytes.
void write_close_packet(const CloseStatus& close_status, SpanWriter& out);
CloseStatus read_close_packet(ByteView packet);

}  // namespace shardless::protocol
