#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <type_traits>
#include <vector>

namespace shardless {

static_assert(std::endian::native == std::endian::little, "shardless: only little-endian CPUs are supported");

using Bytes = std::vector<std::byte>;

/// Appends numbers and raw bytes to a buffer, little-endian and without padding.
class ByteWriter {
 public:
  /// A hash must not depend on which NaN an instruction happened to produce.
  enum class Nans : std::uint8_t { keep, unify };

  ByteWriter() = default;
  explicit ByteWriter(Nans nans) : nans_(nans) {}

  void raw(const void* data, std::size_t size) {
    if (size == 0) return;
    if (buffer_.size() - size_ < size) grow(size);
    std::memcpy(buffer_.data() + size_, data, size);
    size_ += size;
  }

  template <class Number>
    requires std::is_arithmetic_v<Number>
  void number(Number value) {
    if constexpr (std::is_floating_point_v<Number>) {
      if (nans_ == Nans::unify && __builtin_isnan(value)) value = std::numeric_limits<Number>::quiet_NaN();
    }
    raw(&value, sizeof value);
  }

  /// Seven bits a byte, so that small counts take one.
  void count(std::uint64_t value);

  std::span<const std::byte> bytes() const { return {buffer_.data(), size_}; }
  std::size_t size() const { return size_; }
  void clear() { size_ = 0; }
  Bytes take();

 private:
  void grow(std::size_t extra);

  Bytes buffer_;
  std::size_t size_ = 0;
  Nans nans_ = Nans::keep;
};

/// Reads what a `ByteWriter` wrote. Bytes that end early or are malformed throw `InputError`.
class ByteReader {
 public:
  explicit ByteReader(std::span<const std::byte> bytes) : rest_(bytes) {}

  std::span<const std::byte> raw(std::size_t size) {
    if (size > rest_.size()) throw_too_short(size);
    const auto taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  template <class Number>
    requires std::is_arithmetic_v<Number>
  Number number() {
    if constexpr (std::is_same_v<Number, bool>) {
      return number<std::uint8_t>() != 0;
    } else {
      Number value;
      std::memcpy(&value, raw(sizeof value).data(), sizeof value);
      return value;
    }
  }

  std::uint64_t count();

  /// The count of the items that follow. Each takes at least one byte, so a damaged count is refused
  /// before anything is allocated for it.
  std::size_t length();

  std::size_t remaining() const { return rest_.size(); }

 private:
  [[noreturn]] void throw_too_short(std::size_t wanted) const;

  std::span<const std::byte> rest_;
};

}  // namespace shardless
