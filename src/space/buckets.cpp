#include "space/buckets.hpp"

#include "space/domain.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace shardless {

namespace {

using Pair [[gnu::vector_size(16)]] = double;
using WholePair [[gnu::vector_size(16)]] = std::int64_t;

}  // namespace

void BucketScale::number_buckets(std::span<const Position> positions, const Bucket& low, const Bucket& high,
                                 std::uint32_t* numbers) const {
  // Adding it leaves the nearest whole number in the lowest bits.
  constexpr double rounder = 0x1.8p52;
  const WholePair least = WholePair{low.x, low.y} + std::bit_cast<std::int64_t>(rounder);
  const std::int64_t width = high.x - low.x + 1;
  const std::int64_t layer = width * (high.y - low.y + 1);
  const double factor = buckets_;
  for (std::size_t row = 0; row < positions.size(); ++row) {
    const Pair scaled = Pair{positions[row].x, positions[row].y} * factor;
    const Pair nearest = scaled + rounder;
    const WholePair index = std::bit_cast<WholePair>(nearest) + (scaled < nearest - rounder) - least;
    numbers[row] = static_cast<std::uint32_t>((index[1] * width) + index[0]);
  }
  for (std::size_t row = 0; dimensions_ == 3 && row < positions.size(); ++row)
    numbers[row] += static_cast<std::uint32_t>((floor_to_integer(positions[row].z * factor) - low.z) * layer);
}

void BucketOrder::count_into_dense(const BucketScale& scale, std::span<const Position> points,
                                   std::uint32_t* order) {
  thread_local Scratch<std::uint32_t> memory;
  const std::size_t count = points.size();
  std::uint32_t* const keys = memory.take(2 * count).data();
  std::uint32_t* const ranks = keys + count;
  scale.number_buckets(points, low_, high_, keys);

  const auto buckets = (high_.x - low_.x + 1) * (high_.y - low_.y + 1) * (high_.z - low_.z + 1);
  starts_.assign(static_cast<std::size_t>(buckets) + 1, 0);
  std::uint32_t* const starts = starts_.data();
  // Neighbouring points wait for the same counter, so several far apart are counted side by side.
  constexpr std::size_t streams = 4;
  const std::size_t each = count / streams;
  for (std::size_t step = 0; step < each; ++step) {
    for (std::size_t stream = 0; stream < streams; ++stream)
      ranks[(stream * each) + step] = starts[keys[(stream * each) + step] + 1]++;
  }
  for (std::size_t rest = streams * each; rest < count; ++rest) ranks[rest] = starts[keys[rest] + 1]++;
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (std::uint32_t point = 0; point < count; ++point) order[starts[keys[point]] + ranks[point]] = point;
}

void BucketOrder::sort_into_sparse(const BucketScale& scale, std::span<const Position> points,
                                   std::uint32_t* order) {
  struct Placed {
    Bucket bucket;
    std::uint32_t point;
  };
  std::vector<Placed> placed;
  placed.reserve(points.size());
  for (std::uint32_t point = 0; point < points.size(); ++point)
    placed.push_back({scale.bucket_of(points[point]), point});
  std::ranges::sort(placed, {}, &Placed::bucket);
  starts_.clear();
  for (std::uint32_t slot = 0; slot < placed.size(); ++slot) {
    if (occupied_.empty() || occupied_.back() != placed[slot].bucket) {
      occupied_.push_back(placed[slot].bucket);
      starts_.push_back(slot);
    }
    order[slot] = placed[slot].point;
  }
  starts_.push_back(static_cast<std::uint32_t>(placed.size()));
}

std::span<const std::uint32_t> BucketOrder::group(const BucketScale& scale, std::span<const Position> points,
                                                  const Box& bounds) {
  occupied_.clear();
  dense_ = false;
  if (!points.empty()) {
    low_ = scale.bucket_of(bounds.min);
    high_ = scale.bucket_of(bounds.max);
    const auto span_of = [&](std::int64_t Bucket::* axis) {
      return static_cast<double>(high_.*axis - low_.*axis + 1);
    };
    const double buckets = span_of(&Bucket::x) * span_of(&Bucket::y) * span_of(&Bucket::z);
    dense_ = buckets <= std::min((16.0 * static_cast<double>(points.size())) + 256, 0x1p31);
  }
  thread_local Scratch<std::uint32_t> memory;
  const std::span<std::uint32_t> order = memory.take(points.size());
  dense_ ? count_into_dense(scale, points, order.data()) : sort_into_sparse(scale, points, order.data());
  return order;
}

SlotRange BucketOrder::slots(const Bucket& first, int count) const {
  if (!dense_) {
    const auto begin = std::ranges::lower_bound(occupied_, first);
    const Bucket past{first.z, first.y, first.x + count};
    const auto end =
        std::find_if(begin, occupied_.end(), [&](const Bucket& bucket) { return bucket >= past; });
    return {starts_[static_cast<std::size_t>(begin - occupied_.begin())],
            starts_[static_cast<std::size_t>(end - occupied_.begin())]};
  }
  if (first.y < low_.y || first.y > high_.y || first.z < low_.z || first.z > high_.z) return {};
  const std::int64_t width = high_.x - low_.x + 1;
  const std::int64_t line = (((first.z - low_.z) * (high_.y - low_.y + 1)) + (first.y - low_.y)) * width;
  const auto start_of = [&](std::int64_t x) {
    return starts_[static_cast<std::size_t>(line + std::clamp<std::int64_t>(x - low_.x, 0, width))];
  };
  return {start_of(first.x), start_of(first.x + count)};
}

}  // namespace shardless
