#include "client/copy.hpp"

namespace shardless::client {

History::Between History::at(double tick) const {
  const auto later = static_cast<std::size_t>(
      std::ranges::upper_bound(ticks_, tick, {}, [](std::uint64_t own) { return static_cast<double>(own); }) -
      ticks_.begin());
  const auto row = [&](std::size_t index) { return words_.data() + (index * width()); };
  if (later == 0 || later == ticks_.size())
    return {row(later == 0 ? 0 : later - 1), row(later == 0 ? 0 : later - 1), 0};
  return {row(later - 1), row(later),
          (tick - static_cast<double>(ticks_[later - 1])) /
              static_cast<double>(ticks_[later] - ticks_[later - 1])};
}

void History::add(std::uint64_t tick, std::span<const std::uint64_t> words, std::uint64_t pace) {
  if (!empty() && tick - ticks_.back() > (2 * pace) + 1) {
    const std::vector resting(latest().begin(), latest().end());
    ticks_.push_back(tick - pace);
    words_.insert(words_.end(), resting.begin(), resting.end());
  }
  ticks_.push_back(tick);
  words_.insert(words_.end(), words.begin(), words.end());
}

void History::forget_before(double tick) {
  constexpr std::ptrdiff_t max_rows = 256;
  std::ptrdiff_t rows = std::max<std::ptrdiff_t>(std::ssize(ticks_) - max_rows, 0);
  while (rows + 1 < std::ssize(ticks_) && static_cast<double>(ticks_[rows + 1]) <= tick) ++rows;
  words_.erase(words_.begin(), words_.begin() + (rows * static_cast<std::ptrdiff_t>(width())));
  ticks_.erase(ticks_.begin(), ticks_.begin() + rows);
}

}  // namespace shardless::client
