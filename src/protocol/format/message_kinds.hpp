#pragma once

#include "protocol/format/wire_schema.hpp"

/// What a gateway and a client say to each other; docs/internals/replication-format.md specifies it.
namespace shardless::protocol {

/// The first byte of a message to a client.
enum class FromGateway : std::uint8_t {
  welcome,
  avatar,
  message,
  reply,
  bytes,
  state,
  cells,
  reset,
  dismissal,
  pace
};
/// The first byte of one from a client.
enum class FromClient : std::uint8_t { ready, message, call, received, watch_cells };

inline constexpr double max_call_seconds = 60;

/// The schema follows it.
struct Welcome {
  std::uint64_t user = 0;
  std::uint64_t tick = 0;
  double tick_hz = 0;
  /// Where the world wraps. It has no extent along the other axes.
  Box wrap{};

  static void describe(auto& field) {
    field("user", &Welcome::user);
    field("tick", &Welcome::tick);
    field("tick_hz", &Welcome::tick_hz);
    field("wrap", &Welcome::wrap);
  }
};

// A state section is a header, and then runs of entities that are described alike.

inline constexpr unsigned tick_bits = 24;
inline constexpr unsigned handle_width_bits = 5;
inline constexpr unsigned run_kind_bits = 3;
/// The most entities that a client has in view.
inline constexpr std::uint32_t max_in_view = 1U << 20U;

/// A section states it, after a handle width of 0, until the client has acknowledged one that does.
struct SpaceEntry {
  EntityId space{};
  /// Since when the client's view is of that space.
  std::uint64_t tick = 0;
};

enum class Run : std::uint8_t { end, left, destroyed, whole, update, packed_run };

/// A packed run names its entities by their seats in tiles, which the client keeps track of.
inline constexpr unsigned seat_bits = 6;
inline constexpr unsigned tile_seats = 1U << seat_bits;
inline constexpr unsigned tile_width_bits = 5;
inline constexpr unsigned max_tile_bits = 20;
/// A tile whose number differs from the one before in no more than so many low bits is named by those.
inline constexpr unsigned near_tile_bits = 2;

/// A message with nothing in it but its kind so far.
inline ByteWriter begin_message(auto kind) {
  ByteWriter out;
  encode(out, kind);
  return out;
}

}  // namespace shardless::protocol
