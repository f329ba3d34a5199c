#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace shardless::protocol {

/// Offsets from `begin` up to `end`.
struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// A set of offsets, as sorted ranges that do not touch.
class Ranges {
 public:
  const std::vector<Range>& all() const { return ranges_; }

  void add(Range range) {
    const auto first = std::ranges::lower_bound(ranges_, range.begin, {}, &Range::end);
    const auto last = std::ranges::upper_bound(ranges_, range.end, {}, &Range::begin);
    if (first != last) range = {std::min(range.begin, first->begin), std::max(range.end, (last - 1)->end)};
    ranges_.insert(ranges_.erase(first, last), range);
  }

  void remove_below(std::uint64_t offset) {
    ranges_.erase(ranges_.begin(), std::ranges::upper_bound(ranges_, offset, {}, &Range::end));
    if (!ranges_.empty()) ranges_.front().begin = std::max(ranges_.front().begin, offset);
  }

  /// The first offset from this one on that is not in the set.
  std::uint64_t first_gap_from(std::uint64_t offset) const {
    const auto range = std::ranges::upper_bound(ranges_, offset, {}, &Range::end);
    return range != ranges_.end() && range->begin <= offset ? range->end : offset;
  }

  void trim() {
    if (ranges_.empty() && ranges_.capacity() > 4) ranges_.shrink_to_fit();
  }

 private:
  std::vector<Range> ranges_;
};

}  // namespace shardless::protocol
