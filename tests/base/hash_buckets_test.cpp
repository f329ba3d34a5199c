#include "base/hash_buckets.hpp"

#include <gtest/gtest.h>

#include <random>

namespace shardless {
namespace {

struct Hashed {
  std::uint64_t hash;
  std::uint64_t rest;
  friend auto operator<=>(const Hashed&, const Hashed&) = default;
};

TEST(HashBuckets, SortAndFindHoweverTheHashesAreSpread) {
  const auto hash_of = [](const Hashed& item) { return item.hash; };
  std::mt19937_64 random{1};
  for (const std::size_t size : {0U, 1U, 63U, 64U, 65U, 1000U}) {
    for (const std::uint64_t mask : {UINT64_MAX, std::uint64_t{7}, std::uint64_t{0xff} << 56U}) {
      std::vector<Hashed> items(size);
      for (Hashed& item : items) item = {random() & mask, random()};
      if (size > 1) items.front().hash = UINT64_MAX;
      std::vector<Hashed> expected = items;
      std::ranges::sort(expected);
      HashBuckets::sort(std::span{items}, hash_of, std::less{});
      ASSERT_TRUE(items == expected) << size << ' ' << mask;

      HashBuckets buckets;
      buckets.count(items, hash_of);
      for (const Hashed& item : items) {
        const std::span<Hashed> candidates = buckets.candidates(std::span{items}, item.hash);
        ASSERT_EQ(std::ranges::count(candidates, item), 1);
        ASSERT_TRUE(mask != UINT64_MAX || candidates.size() < 10);
      }
    }
  }
  EXPECT_TRUE(HashBuckets{}.candidates(std::span<Hashed>{}, 5).empty());
}

}  // namespace
}  // namespace shardless
