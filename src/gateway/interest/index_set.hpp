#pragma once

#include "base/system/prefetch.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

namespace shardless::gateway {

/// A list of slots or tiles, each once. It is cleared in constant time.
class IndexSet {
 public:
  /// All that are added must be below `end`.
  void clear(std::size_t end) {
    if (round_ == UINT32_MAX) std::ranges::fill(marks_, Mark{round_ = 0});
    ++round_;
    if (marks_.size() < end) marks_.resize(end);
    list_.clear();
  }

  /// Returns its place in the list.
  std::uint32_t add(std::uint32_t index) {
    Mark& mark = marks_[index];
    if (mark.round == round_) return mark.place;
    mark = {round_, static_cast<std::uint32_t>(list_.size())};
    list_.push_back(index);
    return mark.place;
  }
  void prefetch(std::uint32_t index) const { prefetch_memory(&marks_[index]); }
  std::span<const std::uint32_t> list() const { return list_; }

 private:
  struct Mark {
    std::uint32_t round = 0;
    std::uint32_t place = 0;
  };

  std::vector<Mark> marks_;
  std::uint32_t round_ = 0;
  std::vector<std::uint32_t> list_;
};

}  // namespace shardless::gateway
