#pragma once

#include "base/byte_view.hpp"

#include <shardless/core/bytes.hpp>
#include <shardless/core/error.hpp>

#include <algorithm>

namespace shardless::protocol {

constexpr std::uint64_t low_bits(std::uint64_t value, unsigned count) {
  return count >= 64 ? value : value & ((std::uint64_t{1} << count) - 1);
}

/// Reads the lowest bits, at least one, as a number in two's complement.
constexpr std::int64_t sign_extended(std::uint64_t value, unsigned count) {
  return static_cast<std::int64_t>(value << (64 - count)) >> (64 - count);
}

/// Makes numbers near zero small, whatever their sign.
constexpr std::uint64_t zigzag(std::int64_t value) {
  return (static_cast<std::uint64_t>(value) << 1U) ^ static_cast<std::uint64_t>(value >> 63);
}
constexpr std::uint64_t unzigzag(std::uint64_t value) { return (value >> 1U) ^ (0 - (value & 1U)); }

constexpr unsigned width_of(std::uint64_t value) { return static_cast<unsigned>(std::bit_width(value)); }

/// Appends bits, the lowest first.
class BitWriter {
 public:
  /// What one store can take.
  static constexpr unsigned max_short = 56;

  /// `value` has no higher bits, and `count` is at most `max_short`.
  [[gnu::always_inline]] void put_short(std::uint64_t value, unsigned count) {
    if (buffer_.size() < whole_bytes_ + sizeof pending_) grow();
    const std::uint64_t pending = pending_ | (value << pending_bits_);
    const unsigned bits = pending_bits_ + count;
    const std::size_t at = whole_bytes_;
    whole_bytes_ = at + (bits / 8);
    pending_ = pending >> (bits & ~7U);
    pending_bits_ = bits & 7U;
    std::memcpy(buffer_.data() + at, &pending, sizeof pending);
  }

  /// Takes bits into room that has been made. It stays in registers, where the writer's members would be read
  /// again after each store.
  struct Burst {
    [[gnu::always_inline]] void put_short(std::uint64_t value, unsigned count) {
      pending |= value << bits;
      bits += count;
      std::memcpy(at, &pending, sizeof pending);
      at += bits / 8;
      pending >>= bits & ~7U;
      bits &= 7U;
    }
    /// As `BitWriter::put_count`, for a number below 2^28.
    [[gnu::always_inline]] void put_count(std::uint64_t count) {
      const unsigned rest = width_of(count >> 1U);
      put_short(((low_bits(count, rest) << 1U) | 1U) << rest, (2 * rest) + 1);
    }
    /// The first `count` bits of `bytes`.
    [[gnu::always_inline]] void append(const std::byte* bytes, std::size_t count) {
      std::uint64_t value = 0;
      for (; count >= 64; count -= max_short, bytes += max_short / 8) {
        std::memcpy(&value, bytes, sizeof value);
        put_short(low_bits(value, max_short), max_short);
      }
      for (; count >= 8; count -= 8) put_short(static_cast<std::uint64_t>(*bytes++), 8);
      const auto rest = static_cast<unsigned>(count);
      if (rest != 0) put_short(low_bits(static_cast<std::uint64_t>(*bytes), rest), rest);
    }

    std::byte* at;
    std::uint64_t pending;
    unsigned bits;
  };

  /// Calls `write(burst)`, which may put up to so many bits.
  [[gnu::always_inline]] void put_burst(std::size_t most_bits, const auto& write) {
    while (buffer_.size() < whole_bytes_ + (most_bits / 8) + 1 + sizeof pending_) grow();
    Burst burst{buffer_.data() + whole_bytes_, pending_, pending_bits_};
    write(burst);
    whole_bytes_ = burst.at - buffer_.data();
    pending_ = burst.pending;
    pending_bits_ = burst.bits;
  }

  void put(std::uint64_t value, unsigned count) {
    if (count <= max_short) return put_short(low_bits(value, count), count);
    put_short(low_bits(value, 32), 32);
    put_short(low_bits(value >> 32U, count - 32), count - 32);
  }

  /// Elias's gamma code, for a number from 1 to 2^56 - 1.
  void put_count(std::uint64_t count) {
    const unsigned rest = width_of(count >> 1U);
    put_short(std::uint64_t{1} << rest, rest + 1);
    put(count, rest);
  }
  static constexpr unsigned size_of_count(std::uint64_t count) { return (2 * width_of(count)) - 1; }

  void append(const std::byte* bytes, std::size_t count) {
    put_burst(count, [&](Burst& burst) { burst.append(bytes, count); });
  }
  void pad_to_byte() { put_short(0, (8 - pending_bits_) % 8); }

  void put_bytes(ByteView bytes) {
    put_count(bytes.size() + 1);
    append(bytes.data(), 8 * bytes.size());
  }

  std::size_t size() const { return (8 * whole_bytes_) + pending_bits_; }
  /// Padded with zeros.
  ByteView bytes() const { return {buffer_.data(), (size() + 7) / 8}; }
  void clear() { whole_bytes_ = pending_ = pending_bits_ = 0; }

 private:
  [[gnu::noinline]] void grow() { buffer_.resize((2 * buffer_.size()) + 64); }

  Bytes buffer_;
  std::size_t whole_bytes_ = 0;
  std::uint64_t pending_ = 0;
  unsigned pending_bits_ = 0;
};

/// Reads what a `BitWriter` wrote. Bits that end early throw `InputError`.
class BitReader {
 public:
  explicit BitReader(ByteView bytes) : bytes_(bytes) {}

  std::size_t remaining() const { return (8 * bytes_.size()) - position_; }

  std::uint64_t get(unsigned count) {
    if (count > BitWriter::max_short) {
      const std::uint64_t low = get(32);
      return low | (get(count - 32) << 32U);
    }
    if (count > remaining()) throw InputError("damaged data: the bits end early");
    if (count == 0) return 0;
    std::uint64_t value = 0;
    const std::size_t first = position_ / 8;
    if (first + sizeof value <= bytes_.size()) [[likely]] {
      std::memcpy(&value, bytes_.data() + first, sizeof value);
    } else {
      std::memcpy(&value, bytes_.data() + first, bytes_.size() - first);
    }
    value >>= position_ % 8;
    position_ += count;
    return low_bits(value, count);
  }

  std::uint64_t get_count() {
    unsigned rest = 0;
    while (get(1) == 0) {
      if (++rest >= BitWriter::max_short) throw InputError("damaged data: a count is too long");
    }
    return (std::uint64_t{1} << rest) | get(rest);
  }

  /// How many items follow, each of at least so many bits.
  std::size_t get_length(unsigned item_bits) {
    const std::uint64_t length = get_count() - 1;
    if (length > remaining() / item_bits) throw InputError("damaged data: a list is longer than its bits");
    return length;
  }

  Bytes get_bytes() {
    Bytes bytes(get_length(8));
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(get(8));
    return bytes;
  }

 private:
  ByteView bytes_;
  std::size_t position_ = 0;
};

}  // namespace shardless::protocol
