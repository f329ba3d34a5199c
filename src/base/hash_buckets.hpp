#pragma once

#include "base/scratch.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <vector>

namespace shardless {

/// Where the items with each value of the first bits of a hash lie, once they are in order of that hash. A
/// bucket has about one item, so neither sorting nor searching has much to compare.
class HashBuckets {
 public:
  /// The items may be in any order.
  void count(const auto& items, const auto& hash_of) {
    shift_ = 64 - static_cast<unsigned>(std::bit_width(items.size() | 1U));
    starts_.assign(bucket_of(UINT64_MAX) + 2, 0);
    for (const auto& item : items) ++starts_[bucket_of(hash_of(item)) + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  }

  /// Those of the sorted items that may have this hash.
  template <class Item>
  std::span<Item> candidates(std::span<Item> sorted, std::uint64_t hash) const {
    if (sorted.empty()) return {};
    const std::size_t bucket = bucket_of(hash);
    return sorted.subspan(starts_[bucket], starts_[bucket + 1] - starts_[bucket]);
  }

  /// Sorts by `less`, which must put a lower hash first. That takes linear time if the hashes are well
  /// spread, and otherwise as long as `std::sort`.
  template <class Item>
  static void sort(std::span<Item> items, const auto& hash_of, const auto& less) {
    if (items.size() < 64) return std::sort(items.begin(), items.end(), less);
    thread_local HashBuckets buckets;
    thread_local Scratch<Item> memory;
    const std::span<Item> unsorted = memory.take(items.size());
    std::ranges::copy(items, unsorted.begin());
    buckets.count(unsorted, hash_of);
    // This turns each start into the bucket's end.
    std::vector<std::uint32_t>& ends = buckets.starts_;
    for (const Item& item : unsorted) items[ends[buckets.bucket_of(hash_of(item))]++] = item;
    for (std::size_t at = 1; at < items.size(); ++at) {
      if (!less(items[at], items[at - 1])) continue;
      const std::size_t bucket = buckets.bucket_of(hash_of(items[at]));
      std::sort(items.begin() + (bucket == 0 ? 0 : ends[bucket - 1]), items.begin() + ends[bucket], less);
      at = ends[bucket];
    }
  }

 private:
  std::size_t bucket_of(std::uint64_t hash) const { return hash >> shift_; }

  unsigned shift_ = 63;
  std::vector<std::uint32_t> starts_;
};

}  // namespace shardless
