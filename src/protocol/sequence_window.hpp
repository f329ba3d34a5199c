#pragma once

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
    return number <= newest_ && newest_ - number < size && (words_[number % size / 64] & bit(number)) != 0;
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
      words_[newest_ % size / 64] &= ~bit(newest_);
    }
    words_[number % size / 64] |= bit(number);
  }

 private:
  static std::uint64_t bit(std::uint64_t number) { return std::uint64_t{1} << (number % 64); }

  std::uint64_t newest_ = 0;
  std::array<std::uint64_t, size / 64> words_{};
};

}  // namespace shardless::protocol
