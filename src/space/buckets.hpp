#pragma once

#include "base/scratch.hpp"
#include "space/slot_range.hpp"

#include <shardless/core/position.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace shardless {

/// Without SSE4.1, `std::floor` is a call.
inline std::int64_t floor_to_integer(double value) {
  const auto truncated = static_cast<std::int64_t>(value);
  return truncated - (value < static_cast<double>(truncated) ? 1 : 0);
}

/// Buckets are ordered by z, then y, then x.
struct Bucket {
  std::int64_t z = 0;
  std::int64_t y = 0;
  std::int64_t x = 0;

  friend auto operator<=>(const Bucket&, const Bucket&) = default;
};

/// Cuts the world into cubes of about one size.
class BucketScale {
 public:
  BucketScale(int dimensions, double size)
      : dimensions_(dimensions), bucket_size_(size), buckets_(1 / size) {}

  Bucket bucket_of(const Position& position) const {
    return {dimensions_ == 3 ? floor_to_integer(position.z * buckets_) : 0,
            floor_to_integer(position.y * buckets_), floor_to_integer(position.x * buckets_)};
  }

  /// Numbers the buckets from `low` to `high` in order, and writes that of each position.
  void number_buckets(std::span<const Position> positions, const Bucket& low, const Bucket& high,
                      std::uint32_t* numbers) const;

  Position corner_of(const Bucket& bucket) const {
    return Position::at(DVec3{bucket.x, bucket.y, bucket.z} * bucket_size_);
  }

 private:
  int dimensions_;
  double bucket_size_;
  /// For each unit of length.
  double buckets_;
};

/// Sorts points by bucket, and remembers where each bucket starts.
class BucketOrder {
 public:
  /// The points lie in `bounds`. Returns the point in each slot, in memory that is valid until this thread
  /// groups again.
  std::span<const std::uint32_t> group(const BucketScale& scale, std::span<const Position> points,
                                       const Box& bounds);

  /// The slots of `count` buckets along x, starting at `first`.
  SlotRange slots(const Bucket& first, int count) const;

 private:
  void count_into_dense(const BucketScale& scale, std::span<const Position> points, std::uint32_t* order);
  void sort_into_sparse(const BucketScale& scale, std::span<const Position> points, std::uint32_t* order);

  /// Dense: `starts_` covers every bucket from `low_` to `high_`. Sparse: only those in `occupied_`.
  bool dense_ = false;
  Bucket low_;
  Bucket high_;
  std::vector<Bucket> occupied_;
  std::vector<std::uint32_t> starts_{0};
};

}  // namespace shardless
