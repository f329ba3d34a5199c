#include <shardless/core/bytes.hpp>
#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace shardless {

void ByteWriter::count(std::uint64_t value) {
  for (; value >= 0x80U; value >>= 7U) number(static_cast<std::uint8_t>(value | 0x80U));
  number(static_cast<std::uint8_t>(value));
}

Bytes ByteWriter::take() {
  buffer_.resize(std::exchange(size_, 0));
  return std::exchange(buffer_, {});
}

void ByteWriter::grow(std::size_t extra) {
  buffer_.resize(std::max({size_ + extra, 2 * buffer_.size(), std::size_t{64}}));
}

std::uint64_t ByteReader::count() {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const std::uint64_t byte = number<std::uint8_t>();
    if (shift == 63 && byte > 1) break;
    value |= (byte & 0x7fU) << shift;
    if (byte < 0x80U) return value;
  }
  throw InputError("damaged data: a count does not fit in 64 bits");
}

std::size_t ByteReader::length() {
  const std::uint64_t items = count();
  if (items > remaining()) throw_too_short(items);
  return items;
}

void ByteReader::throw_too_short(std::size_t wanted) const {
  throw InputError(
      fmt::format("damaged data: {} more bytes are needed, but {} are left", wanted, remaining()));
}

}  // namespace shardless
