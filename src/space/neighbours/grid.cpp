#include "space/neighbours/grid.hpp"

#include <numeric>

namespace shardless {
namespace {

struct GridPoint {
  std::int64_t x;
  Entry entry;
  std::uint32_t y;
  std::uint32_t z;
  std::uint32_t bucket;
};

/// Orders the points of each bucket. Most buckets have one point or none.
void sort_buckets(std::span<GridPoint> points, const std::uint32_t* starts, Grid::IdOf id_of) {
  constexpr std::uint32_t most_inserted = 24;
  const auto before = [&](const GridPoint& left, const GridPoint& right) {
    return left.x != right.x ? left.x < right.x : id_of(left.entry) < id_of(right.entry);
  };
  for (std::size_t slot = 1; slot < points.size(); ++slot) {
    // One branch, since either test alone is hard to predict.
    if ((static_cast<unsigned>(points[slot].x <= points[slot - 1].x) &
         static_cast<unsigned>(points[slot].bucket == points[slot - 1].bucket)) == 0)
      continue;
    const GridPoint point = points[slot];
    const std::uint32_t first = starts[point.bucket];
    if (slot - first > most_inserted) {
      const std::uint32_t last = starts[point.bucket + 1];
      std::sort(points.begin() + first, points.begin() + last, before);
      slot = last - 1;
      continue;
    }
    std::size_t place = slot;
    for (; place > first && before(point, points[place - 1]); --place) points[place] = points[place - 1];
    points[place] = point;
  }
}

}  // namespace

void Grid::lay_out(const GridScale& scale, std::span<const PointRun> runs, const Box& bounds) {
  least_strip_ = strip_of(scale, bounds.min);
  const Strip most = strip_of(scale, bounds.max);
  strips_along_y_ = static_cast<std::uint64_t>(most.y - least_strip_.y + 1);
  strips_along_z_ = static_cast<std::uint64_t>(most.z - least_strip_.z + 1);
  occupied_.clear();
  const double strips = static_cast<double>(strips_along_y_) * static_cast<double>(strips_along_z_);
  if (strips > std::min((16.0 * size_) + 256, 0x1p30)) {
    for (const PointRun& run : runs) {
      for (const Position& position : std::span{run.positions, run.count})
        occupied_.push_back(strip_of(scale, position));
    }
    std::ranges::sort(occupied_);
    occupied_.erase(std::ranges::unique(occupied_).begin(), occupied_.end());
  }
  lines_ = occupied_.empty() ? strips_along_y_ * strips_along_z_ : occupied_.size();

  least_x_ = scale.fixed(bounds.min.x);
  most_x_ = scale.fixed(bounds.max.x);
  const std::uint64_t wanted =
      std::max<std::uint64_t>(std::min(3 * std::uint64_t{size_}, std::uint64_t{1} << 31U) / lines_, 2);
  shift_ = static_cast<unsigned>(std::bit_width(from_least(most_x_) / wanted));
  buckets_in_line_ = (from_least(most_x_) >> shift_) + 1;
}

template <int Dimensions>
void Grid::place(const GridScale scale, std::span<const PointRun> runs, IdOf id_of) {
  const std::size_t buckets = lines_ * buckets_in_line_;
  std::uint32_t* const starts = starts_.take(buckets + 1).data();
  std::fill_n(starts, buckets + 1, 0);

  struct Rank {
    std::uint32_t bucket;
    std::uint32_t rank;
  };
  thread_local Scratch<Rank> place_memory;
  Rank* const places = place_memory.take(size_).data();
  const auto count_points = [&](const auto& line_at) {
    Rank* next = places;
    const auto least = static_cast<std::uint64_t>(least_x_);
    const std::size_t in_line = buckets_in_line_;
    const unsigned shift = shift_;
    for (const PointRun& run : runs) {
      for (const Position& position : std::span{run.positions, run.count}) {
        const std::size_t line =
            line_at({Dimensions == 3 ? scale.strip(position.z) : 0, scale.strip(position.y)});
        const auto bucket = static_cast<std::uint32_t>(
            (line * in_line) + ((static_cast<std::uint64_t>(scale.fixed(position.x)) - least) >> shift));
        *next++ = {bucket, starts[bucket + 1]++};
      }
    }
  };
  if (occupied_.empty()) {
    count_points([least = least_strip_, along_y = strips_along_y_](const Strip& strip) {
      return (Dimensions == 3 ? static_cast<std::size_t>(strip.z - least.z) * along_y : 0) +
             static_cast<std::size_t>(strip.y - least.y);
    });
  } else {
    count_points([&](const Strip& strip) { return find_line(strip); });
  }
  std::partial_sum(starts, starts + buckets + 1, starts);

  thread_local Scratch<GridPoint> point_memory;
  const std::span<GridPoint> points = point_memory.take(size_);
  const Rank* next = places;
  for (const PointRun run : runs) {
    for (std::uint32_t row = 0; row < run.count; ++row, ++next) {
      const Position& position = run.positions[row];
      points[starts[next->bucket] + next->rank] = {
          scale.fixed(position.x), run.first + row, static_cast<std::uint32_t>(scale.fixed(position.y)),
          Dimensions == 3 ? static_cast<std::uint32_t>(scale.fixed(position.z)) : 0, next->bucket};
    }
  }
  sort_buckets(points, starts, id_of);

  const std::size_t stride = stride_ = stride_for(size_);
  std::uint32_t* const words = words_.take(stride * (Dimensions + 1)).data();
  std::int64_t* const xs = xs_.take(size_).data();
  for (std::size_t slot = 0; slot < points.size(); ++slot) {
    const GridPoint point = points[slot];
    xs[slot] = point.x;
    words[slot] = point.entry;
    words[stride + slot] = static_cast<std::uint32_t>(point.x);
    words[(2 * stride) + slot] = point.y;
    if constexpr (Dimensions == 3) words[(3 * stride) + slot] = point.z;
  }
}

void Grid::build(const GridScale& scale, std::span<const PointRun> runs, const Box& bounds, IdOf id_of) {
  size_ = 0;
  for (const PointRun& run : runs) size_ += run.count;
  lay_out(scale, runs, bounds);
  scale.dimensions() == 2 ? place<2>(scale, runs, id_of) : place<3>(scale, runs, id_of);
}

std::size_t Grid::find_line(const Strip& strip) const {
  const auto found = std::ranges::lower_bound(occupied_, strip);
  return found != occupied_.end() && *found == strip ? static_cast<std::size_t>(found - occupied_.begin())
                                                     : no_line;
}

SlotRange Grid::narrow(SlotRange range, const Stretch& stretch) const {
  const std::int64_t* const xs = xs_.data();
  const std::int64_t* const first = std::lower_bound(xs + range.first, xs + range.last, stretch.low);
  const std::int64_t* const last = std::upper_bound(first, xs + range.last, stretch.high);
  return {static_cast<std::uint32_t>(first - xs), static_cast<std::uint32_t>(last - xs)};
}

void Grid::each_strip(SlotRange slots, detail::FunctionRef<void(SlotRange)> visit) const {
  const std::uint32_t* const starts = starts_.data();
  const auto bucket = static_cast<std::size_t>(
      std::upper_bound(starts, starts + (lines_ * buckets_in_line_), slots.first) - starts - 1);
  for (std::size_t line = bucket / buckets_in_line_; slots.first < slots.last; ++line) {
    const std::uint32_t end = std::min(starts[(line + 1) * buckets_in_line_], slots.last);
    if (end != slots.first) visit({slots.first, end});
    slots.first = end;
  }
}

}  // namespace shardless
