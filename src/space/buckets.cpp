#include "space/buckets.hpp"

#include "space/domain.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace shardless {

struct BucketOrder::Entry {
  std::uint64_t id;
  std::uint32_t point;
};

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

void BucketOrder::count_into_dense(const GridScale& scale, std::span<const Points> runs,
                                   std::span<Entry> entries) {
  thread_local Scratch<std::uint32_t> key_memory;
  const auto keys = key_memory.take(entries.size());
  const Bucket low = low_;
  const std::int64_t width = high_.x - low.x + 1;
  const std::int64_t height = high_.y - low.y + 1;
  // Counts go two places up, so that placing the points leaves each bucket's start at its own index.
  starts_.assign(static_cast<std::size_t>(width * height * (high_.z - low.z + 1)) + 2, 0);
  std::uint32_t point = 0;
  for (const Points& run : runs) {
    for (const Position& position : std::span{run.positions, run.count}) {
      const Bucket bucket = scale.bucket_of(position);
      const auto key = static_cast<std::uint32_t>(
          ((((bucket.z - low.z) * height) + (bucket.y - low.y)) * width) + (bucket.x - low.x));
      keys[point++] = key;
      ++starts_[key + 2];
    }
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  point = 0;
  for (const Points& run : runs) {
    for (std::uint32_t row = 0; row < run.count; ++row, ++point)
      entries[starts_[keys[point] + 1]++] = {run.id(row), point};
  }
  starts_.pop_back();
}

void BucketOrder::sort_into_sparse(const GridScale& scale, std::span<const Points> runs,
                                   std::span<Entry> entries) {
  using Placed = std::pair<Bucket, Entry>;
  std::vector<Placed> placed;
  placed.reserve(entries.size());
  for (const Points& run : runs) {
    for (std::uint32_t row = 0; row < run.count; ++row) {
      placed.emplace_back(scale.bucket_of(run.positions[row]),
                          Entry{run.id(row), static_cast<std::uint32_t>(placed.size())});
    }
  }
  std::ranges::sort(placed, {}, &Placed::first);
  starts_.clear();
  for (std::uint32_t slot = 0; slot < placed.size(); ++slot) {
    if (occupied_.empty() || occupied_.back() != placed[slot].first) {
      occupied_.push_back(placed[slot].first);
      starts_.push_back(slot);
    }
    entries[slot] = placed[slot].second;
  }
  starts_.push_back(static_cast<std::uint32_t>(placed.size()));
}

std::span<BucketOrder::Entry> BucketOrder::place(const GridScale& scale, std::span<const Points> runs,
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

  thread_local Scratch<Entry> entry_memory;
  const auto entries = entry_memory.take(count);
  if (dense_) {
    count_into_dense(scale, runs, entries);
  } else {
    sort_into_sparse(scale, runs, entries);
  }
  return entries;
}

std::span<const std::uint32_t> BucketOrder::points_of(std::span<const Entry> entries) {
  thread_local Scratch<std::uint32_t> order_memory;
  const auto order = order_memory.take(entries.size());
  std::ranges::transform(entries, order.begin(), &Entry::point);
  return order;
}

std::span<const std::uint32_t> BucketOrder::group(const GridScale& scale, std::span<const Position> points,
                                                  const Box& bounds) {
  const Points run{points.data(), nullptr, static_cast<std::uint32_t>(points.size())};
  return points_of(place(scale, {&run, 1}, points.size(), bounds));
}

std::span<const std::uint32_t> BucketOrder::sort(const GridScale& scale, std::span<const Points> runs) {
  std::size_t count = 0;
  Box bounds = empty_box;
  for (const Points& run : runs) {
    count += run.count;
    include(bounds, std::span{run.positions, run.count});
  }
  const auto entries = place(scale, runs, count, bounds);
  for (std::size_t bucket = 0; bucket + 1 < starts_.size(); ++bucket) {
    const auto members = entries.subspan(starts_[bucket], starts_[bucket + 1] - starts_[bucket]);
    if (members.size() > 64) {
      if (!std::ranges::is_sorted(members, {}, &Entry::id)) std::ranges::sort(members, {}, &Entry::id);
      continue;
    }
    // Most are still in last tick's order, which insertion sort passes over in one comparison.
    for (std::size_t next = 1; next < members.size(); ++next) {
      const Entry entry = members[next];
      std::size_t place = next;
      for (; place > 0 && members[place - 1].id > entry.id; --place) members[place] = members[place - 1];
      members[place] = entry;
    }
  }
  return points_of(entries);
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
