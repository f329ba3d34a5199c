#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

namespace shardless::protocol {

/// One bit for each of the newest packet numbers.
class SequenceWindow {
 public:
  /// A join burst has hundreds of packets on the way, in any order.
  static constexpr std::uint64_t size = 1024;

  std::uint64_t newest() const { return newest_; }

  bool has(std::uint64_t number) const {
    return number <= newest_ && newest_ - number < size && (words_[word(number)] & bit(number)) != 0;
  }

  /// Bit i says whether it has `number - i`.
  std::uint64_t back_from(std::uint64_t number) const {
    const std::uint64_t start = std::min(number, newest_);
    if (number - start >= 64 || newest_ - start >= size) return 0;
    const std::uint64_t shift = ~start % 64;
    std::uint64_t bits = words_[word(start)] >> shift;
    if (shift != 0) bits |= words_[word(start - 64)] << (64 - shift);
    if (const std::uint64_t known = size - (newest_ - start); known < 64)
      bits &= (std::uint64_t{1} << known) - 1;
    return bits << (number - start);
  }

  /// False also for a number that is too old to tell.
  bool is_new(std::uint64_t number) const {
    return number > newest_ || (newest_ - number < size && !has(number));
  }

  /// `number` must be new.
  void add(std::uint64_t number) {
    if (number > newest_ && number - newest_ >= size) {
      words_ = {};
      newest_ = number;
    }
    while (newest_ < number) {
      ++newest_;
      words_[word(newest_)] &= ~bit(newest_);
    }
    words_[word(number)] |= bit(number);
  }

 private:
  // Older numbers have higher places, as in an acknowledgement.
  static std::uint64_t word(std::uint64_t number) { return ~number % size / 64; }
  static std::uint64_t bit(std::uint64_t number) { return std::uint64_t{1} << (~number % 64); }

  std::uint64_t newest_ = 0;
  std::array<std::uint64_t, size / 64> words_{};
};

}  // namespace shardless::protocol
