#pragma once

#include "base/scratch.hpp"

#include <shardless/core/entity_id.hpp>
#include <shardless/core/position.hpp>

#include <array>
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

/// A world-aligned grid in which whatever is within `reach` lies in the same or an adjacent bucket.
class GridScale {
 public:
  GridScale(int dimensions, double reach);

  int dimensions() const { return dimensions_; }
  double reach() const { return reach_; }
  /// The length of one step of `fixed`: a power of two, so that offsets in steps convert exactly.
  float unit() const { return unit_; }

  Bucket bucket_of(const Position& position) const {
    return {dimensions_ == 3 ? floor_to_integer(position.z * buckets_) : 0,
            floor_to_integer(position.y * buckets_), floor_to_integer(position.x * buckets_)};
  }

  /// Makes a quicker test of whether `bucket_of` a position is this one.
  auto test_for(const Bucket& bucket) const {
    return [low = DVec3{bucket.x, bucket.y, bucket.z}, factor = buckets_,
            is_flat = dimensions_ == 2](const Position& position) {
      const auto holds = [&](int axis) {
        const double scaled = position[axis] * factor;
        return int{scaled >= low[axis]} & int{scaled < low[axis] + 1};
      };
      return (holds(0) & holds(1) & (is_flat ? 1 : holds(2))) != 0;
    };
  }

  /// Numbers the buckets from `low` to `high` in order, and writes that of each position.
  void number_buckets(std::span<const Position> positions, const Bucket& low, const Bucket& high,
                      std::uint32_t* numbers) const;

  /// Wrapping fixed point. The difference of two nearby values is exact anywhere in the world.
  std::uint32_t fixed(double coordinate) const {
    return static_cast<std::uint32_t>(floor_to_integer(coordinate * steps_));
  }

  Position corner_of(const Bucket& bucket) const {
    return Position::at(DVec3{bucket.x, bucket.y, bucket.z} * bucket_size_);
  }

  /// `fixed` of the bucket's centre, as x, y and z.
  std::array<std::uint32_t, 3> centre_of(const Bucket& bucket) const;
  /// The position as the kernels have it, relative to such a centre.
  std::array<float, 3> offset_from(const std::array<std::uint32_t, 3>& origin,
                                   const Position& position) const {
    const auto along = [&](double coordinate, std::size_t axis) {
      return static_cast<float>(static_cast<std::int32_t>(fixed(coordinate) - origin[axis])) * unit();
    };
    return {along(position.x, 0), along(position.y, 1), dimensions_ == 3 ? along(position.z, 2) : 0};
  }

 private:
  int dimensions_;
  double reach_;
  double bucket_size_;
  /// For each unit of length.
  double buckets_;
  double steps_;
  float unit_;
};

struct Points {
  const Position* positions;
  const EntityId* ids;
  std::uint32_t count;

  std::uint64_t id(std::uint32_t row) const { return ids != nullptr ? ids[row].value : 0; }
};

struct SlotRange {
  std::uint32_t first = 0;
  std::uint32_t last = 0;
};

/// Sorts points by (bucket, id), and remembers where each bucket starts.
class BucketOrder {
 public:
  /// Points are numbered through all runs. Returns the point in each slot, in memory that is valid until
  /// this thread sorts again.
  std::span<const std::uint32_t> sort(const GridScale& scale, std::span<const Points> runs);

  /// The same, but in no set order within a bucket, for points that lie in `bounds`.
  std::span<const std::uint32_t> group(const GridScale& scale, std::span<const Position> points,
                                       const Box& bounds);

  /// The slots of `count` buckets along x, starting at `first`.
  SlotRange slots(const Bucket& first, int count) const;

 private:
  /// By slot, in no set order within a bucket.
  struct Placed {
    std::span<std::uint32_t> points;
    /// The upper half of each one's id. A vector may be loaded from any of them.
    std::span<std::int32_t> id_tops;
  };

  Placed place(const GridScale& scale, std::span<const Points> runs, std::size_t count, const Box& bounds);
  void count_into_dense(const GridScale& scale, std::span<const Points> runs, const Placed& placed);
  void sort_into_sparse(const GridScale& scale, std::span<const Points> runs, const Placed& placed);

  /// Dense: `starts_` covers every bucket from `low_` to `high_`. Sparse: only those in `occupied_`.
  bool dense_ = false;
  Bucket low_;
  Bucket high_;
  std::vector<Bucket> occupied_;
  std::vector<std::uint32_t> starts_{0};
};

}  // namespace shardless
