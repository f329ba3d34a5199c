#pragma once

#include "protocol/format/bits.hpp"

#include <shardless/replicate/protocol.hpp>
#include <shardless/sim/world_options.hpp>

namespace shardless::protocol {

/// A type as the wire describes it.
struct WireType {
  std::string name{};
  /// Its own packing is the component's.
  Shape shape{};
  /// A new component, encoded.
  Bytes initial{};
  Reliability reliability = Reliability::reliable;
  std::uint64_t max_bytes = 0;
};

/// All that a client must know to talk to a server. Each list is ordered by name, but that `Position` is
/// first and exact copies are last.
struct WireSchema {
  static constexpr std::size_t max_types = 256;

  /// Throws `UsageError` for a mistake in the protocol.
  static WireSchema of(const Protocol& protocol);
  /// Throws `InputError`.
  static WireSchema read(ByteReader& in);
  void write(ByteWriter& out) const;

  /// How a client's types differ from the server's, if they do.
  std::optional<std::string> mismatch(const WireSchema& server) const;

  std::vector<WireType> components{};
  std::vector<WireType> from_clients{};
  std::vector<WireType> to_clients{};
};

std::optional<std::size_t> find_type(std::span<const WireType> types, std::string_view name);

/// On the wire a position has a fourth leaf, which changes with each teleport.
inline constexpr std::size_t teleports_leaf = 3;

}  // namespace shardless::protocol
