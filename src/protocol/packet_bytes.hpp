#pragma once

#include "base/byte_view.hpp"

#include <shardless/core/bytes.hpp>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace shardless::protocol {

/// The most that netcode carries in one packet.
inline constexpr std::size_t max_payload = 1200;
/// A payload with netcode's prefix, longest sequence number and tag.
inline constexpr std::size_t max_datagram = 1 + 8 + max_payload + 16;

/// A `ByteWriter` for memory that is already there. Callers work out what fits, so an overrun aborts.
class SpanWriter {
 public:
  explicit SpanWriter(std::span<std::byte> out) : out_(out) {}

  /// Passes over bytes that the caller fills.
  std::span<std::byte> skip(std::size_t size) {
    if (size > room()) std::abort();
    size_ += size;
    return out_.subspan(size_ - size, size);
  }

  /// GCC 12 makes a loop over single bytes of `std::ranges::copy`.
  void raw(ByteView bytes) {
    if (!bytes.empty()) std::memcpy(skip(bytes.size()).data(), bytes.data(), bytes.size());
  }

  template <class Number>
    requires std::is_integral_v<Number>
  void number(Number value) {
    std::memcpy(skip(sizeof value).data(), &value, sizeof value);
  }

  void count(std::uint64_t value) {
    for (; value >= 0x80U; value >>= 7U) number(static_cast<std::uint8_t>(value | 0x80U));
    number(static_cast<std::uint8_t>(value));
  }

  std::size_t size() const { return size_; }
  std::size_t room() const { return out_.size() - size_; }
  std::span<std::byte> rest() const { return out_.subspan(size_); }
  ByteView bytes() const { return out_.first(size_); }

 private:
  std::span<std::byte> out_;
  std::size_t size_ = 0;
};

template <std::size_t size>
void read_into(ByteReader& in, std::array<std::byte, size>& out) {
  SpanWriter{out}.raw(in.raw(size));
}

/// The number nearest to `known` that ends in these bits. Below zero it is negative.
template <unsigned bits>
std::int64_t widen(std::uint64_t low_bits, std::uint64_t known) {
  return static_cast<std::int64_t>(known) +
         (static_cast<std::int64_t>((low_bits - known) << (64 - bits)) >> (64 - bits));
}

}  // namespace shardless::protocol
