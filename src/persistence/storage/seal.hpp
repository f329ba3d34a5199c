#pragma once

#include <shardless/core/bytes.hpp>

namespace shardless::persistence {

/// No part of a snapshot or of the journal is larger than this before it is compressed.
inline constexpr std::size_t max_part_bytes = std::size_t{512} << 20U;

/// Compresses the bytes and puts a checksum in front. `place` goes into the checksum, so that a sound part in
/// the wrong place is refused too. Throws `Error` past `max_part_bytes`.
Bytes seal(std::span<const std::byte> bytes, std::uint64_t place);

/// Throws `InputError`.
Bytes unseal(std::span<const std::byte> sealed, std::uint64_t place);

}  // namespace shardless::persistence
