#pragma once

#include <shardless/core/bytes.hpp>

namespace shardless::replication {

/// Entities travel to a gateway in batches of at most so many, which stay in the CPU's cache while each of
/// their columns is worked through.
inline constexpr std::size_t batch_rows = 128;

/// At most `batch_rows` numbers of so many bits, each in as few bytes as the one farthest from zero needs.
void write_integers(std::span<const std::uint64_t> values, unsigned bits, ByteWriter& out);
/// Reads as many as `values` holds. Throws `InputError`.
void read_integers(ByteReader& in, unsigned bits, std::span<std::uint64_t> values);

}  // namespace shardless::replication
