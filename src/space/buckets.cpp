#include "space/buckets.hpp"

#include "space/domain.hpp"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

namespace shardless {

namespace {

using Pair [[gnu::vector_size(16)]] = double;
using WholePair [[gnu::vector_size(16)]] = std::int64_t;
using Quad [[gnu::vector_size(16)]] = std::int32_t;

constexpr std::size_t ranked_together = 16;
constexpr std::size_t most_ranked = 128;

/// It compares as signed as the id does unsigned.
std::int32_t top_of(std::uint64_t id) { return static_cast<std::int32_t>((id >> 32U) ^ 0x8000'0000U); }

/// Puts each point at the count of those below it, which takes no branch that depends on the ids. Returns
/// false if two tops are equal.
bool sort_by_rank(std::span<const std::int32_t> tops, const std::uint32_t* points, std::uint32_t* order) {
  std::size_t sum = 0;
  for (std::size_t first = 0; first < tops.size(); first += ranked_together) {
    std::array<Quad, ranked_together / 4> own{};
    std::array<Quad, ranked_together / 4> below{};
    std::memcpy(own.data(), tops.data() + first, sizeof own);
    for (const std::int32_t other : tops) {
      for (std::size_t part = 0; part < own.size(); ++part) below[part] -= own[part] > other;
    }
    const auto ranks = std::bit_cast<std::array<std::uint32_t, ranked_together>>(below);
    for (std::size_t lane = 0; lane < std::min(ranked_together, tops.size() - first); ++lane) {
      order[ranks[lane]] = points[first + lane];
      sum += ranks[lane];
    }
  }
  return 2 * sum == tops.size() * (tops.size() - 1);
}

/// `run_starts` has the number of each run's first point.
void sort_by_id(std::span<const Points> runs, std::span<const std::uint32_t> run_starts,
                std::span<const std::uint32_t> points, std::uint32_t* order) {
  thread_local Scratch<std::array<std::uint64_t, 2>> memory;
  const auto members = memory.take(points.size());
  std::ranges::transform(points, members.begin(), [&](std::uint32_t point) {
    const auto run =
        static_cast<std::size_t>(std::ranges::upper_bound(run_starts, point) - run_starts.begin() - 1);
    return std::array<std::uint64_t, 2>{runs[run].id(point - run_starts[run]), point};
  });
  const auto id_of = [](const auto& member) { return member[0]; };
  if (!std::ranges::is_sorted(members, {}, id_of)) std::ranges::sort(members, {}, id_of);
  for (const auto& [id, point] : members) *order++ = static_cast<std::uint32_t>(point);
}

}  // namespace

GridScale::GridScale(int dimensions, double reach)
    : dimensions_(dimensions),
      reach_(reach),
      // The margin covers rounding, of `fixed` and of `bucket_of` far from the origin.
      bucket_size_(reach * (1 + 0x1p-10)),
      buckets_(1 / bucket_size_),
      // Offsets from a bucket's centre to anything in the adjacent buckets then fit a float's 24 bits.
      steps_(std::ldexp(1.0, 22 - std::ilogb(reach))),
      unit_(static_cast<float>(1 / steps_)) {}

std::array<std::uint32_t, 3> GridScale::centre_of(const Bucket& bucket) const {
  const auto centre = [&](std::int64_t index) {
    return fixed((static_cast<double>(index) + 0.5) * bucket_size_);
  };
  return {centre(bucket.x), centre(bucket.y), centre(bucket.z)};
}

void GridScale::number_buckets(std::span<const Position> positions, const Bucket& low, const Bucket& high,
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

void BucketOrder::count_into_dense(const GridScale& scale, std::span<const Points> runs,
                                   const Placed& placed) {
  thread_local Scratch<std::uint32_t> memory;
  const std::size_t count = placed.points.size();
  std::uint32_t* const keys = memory.take(2 * count).data();
  std::uint32_t* const ranks = keys + count;
  std::uint32_t point = 0;
  for (const Points& run : runs)
    scale.number_buckets({run.positions, run.count}, low_, high_,
                         keys + std::exchange(point, point + run.count));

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

  point = 0;
  const auto [points, id_tops] = placed;
  for (const Points run : runs) {
    for (std::uint32_t row = 0; row < run.count; ++row, ++point) {
      const std::uint32_t slot = starts[keys[point]] + ranks[point];
      points[slot] = point;
      id_tops[slot] = top_of(run.id(row));
    }
  }
}

void BucketOrder::sort_into_sparse(const GridScale& scale, std::span<const Points> runs,
                                   const Placed& placed) {
  struct Entry {
    Bucket bucket;
    std::uint32_t point;
    std::int32_t id_top;
  };
  std::vector<Entry> entries;
  entries.reserve(placed.points.size());
  for (const Points& run : runs) {
    for (std::uint32_t row = 0; row < run.count; ++row)
      entries.push_back({scale.bucket_of(run.positions[row]), static_cast<std::uint32_t>(entries.size()),
                         top_of(run.id(row))});
  }
  std::ranges::sort(entries, {}, &Entry::bucket);
  starts_.clear();
  for (std::uint32_t slot = 0; slot < entries.size(); ++slot) {
    if (occupied_.empty() || occupied_.back() != entries[slot].bucket) {
      occupied_.push_back(entries[slot].bucket);
      starts_.push_back(slot);
    }
    placed.points[slot] = entries[slot].point;
    placed.id_tops[slot] = entries[slot].id_top;
  }
  starts_.push_back(static_cast<std::uint32_t>(entries.size()));
}

BucketOrder::Placed BucketOrder::place(const GridScale& scale, std::span<const Points> runs,
                                       std::size_t count, const Box& bounds) {
  occupied_.clear();
  dense_ = false;
  if (count != 0) {
    low_ = scale.bucket_of(bounds.min);
    high_ = scale.bucket_of(bounds.max);
    const auto span_of = [&](std::int64_t Bucket::* axis) {
      return static_cast<double>(high_.*axis - low_.*axis + 1);
    };
    const double buckets = span_of(&Bucket::x) * span_of(&Bucket::y) * span_of(&Bucket::z);
    dense_ = buckets <= std::min((16.0 * static_cast<double>(count)) + 256, 0x1p31);
  }

  thread_local Scratch<std::uint32_t> point_memory;
  thread_local Scratch<std::int32_t> top_memory;
  const Placed placed{point_memory.take(count), top_memory.take(count + ranked_together).first(count)};
  dense_ ? count_into_dense(scale, runs, placed) : sort_into_sparse(scale, runs, placed);
  return placed;
}

std::span<const std::uint32_t> BucketOrder::group(const GridScale& scale, std::span<const Position> points,
                                                  const Box& bounds) {
  const Points run{points.data(), nullptr, static_cast<std::uint32_t>(points.size())};
  return place(scale, {&run, 1}, points.size(), bounds).points;
}

std::span<const std::uint32_t> BucketOrder::sort(const GridScale& scale, std::span<const Points> runs) {
  std::uint32_t count = 0;
  absl::InlinedVector<std::uint32_t, 32> run_starts;
  Box bounds = empty_box;
  for (const Points& run : runs) {
    run_starts.push_back(std::exchange(count, count + run.count));
    include(bounds, std::span{run.positions, run.count});
  }
  const auto [points, id_tops] = place(scale, runs, count, bounds);
  thread_local Scratch<std::uint32_t> order_memory;
  const auto order = order_memory.take(count);
  std::ranges::copy(points, order.begin());
  for (std::size_t bucket = 0; bucket + 1 < starts_.size(); ++bucket) {
    const std::size_t first = starts_[bucket];
    const std::size_t members = starts_[bucket + 1] - first;
    if (members < 2) continue;
    if (members > most_ranked ||
        !sort_by_rank(id_tops.subspan(first, members), &points[first], &order[first]))
      sort_by_id(runs, run_starts, points.subspan(first, members), &order[first]);
  }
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
