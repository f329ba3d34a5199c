#include "replication/integer_columns.hpp"

#include "protocol/format/bits.hpp"

#include <array>

namespace shardless::replication {
namespace {

/// Each number is stored and loaded as eight bytes, whatever its width.
using PackedIntegers = std::array<std::byte, batch_rows * sizeof(std::uint64_t)>;

}  // namespace

void write_integers(std::span<const std::uint64_t> values, unsigned bits, ByteWriter& out) {
  const auto small = [bits](std::uint64_t value) {
    return protocol::zigzag(protocol::sign_extended(value, bits));
  };
  std::uint64_t any = 0;
  for (const std::uint64_t value : values) any |= small(value);
  const std::size_t width = (protocol::width_of(any) + 7) / 8;
  out.number(static_cast<std::uint8_t>(width));
  if (width == 0) return;
  PackedIntegers packed;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const std::uint64_t value = small(values[index]);
    std::memcpy(&packed[index * width], &value, sizeof value);
  }
  out.raw(packed.data(), values.size() * width);
}

void read_integers(ByteReader& in, unsigned bits, std::span<std::uint64_t> values) {
  const unsigned width = in.number<std::uint8_t>();
  if (width > sizeof(std::uint64_t)) throw InputError("damaged data: a number has over 8 bytes");
  PackedIntegers packed{};
  std::ranges::copy(in.raw(values.size() * width), packed.begin());
  const std::uint64_t own_bytes = protocol::low_bits(UINT64_MAX, 8 * width);
  const std::uint64_t own_bits = protocol::low_bits(UINT64_MAX, bits);
  for (std::size_t index = 0; index < values.size(); ++index) {
    std::uint64_t value = 0;
    std::memcpy(&value, &packed[index * width], sizeof value);
    values[index] = protocol::unzigzag(value & own_bytes) & own_bits;
  }
}

}  // namespace shardless::replication
