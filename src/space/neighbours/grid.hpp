#pragma once

#include "base/scratch.hpp"
#include "space/neighbours/grid_scale.hpp"
#include "space/neighbours/kernels.hpp"

#include <shardless/core/position.hpp>
#include <shardless/detail/base/function_ref.hpp>

#include <algorithm>

namespace shardless {

/// Positions that lie side by side in memory, and have consecutive entries.
struct PointRun {
  const Position* positions;
  Entry first;
  std::uint32_t count;
};

/// Strips are ordered by z, then y.
struct Strip {
  std::int64_t z = 0;
  std::int64_t y = 0;

  friend auto operator<=>(const Strip&, const Strip&) = default;
};

inline Strip strip_of(const GridScale& scale, const Position& position) {
  return {scale.dimensions() == 3 ? scale.strip(position.z) : 0, scale.strip(position.y)};
}

/// Points in the order (strip, x, id), which is the same in every cell. To find a stretch of a strip, each
/// is cut into buckets. Their width suits the density and shows in no result.
class Grid {
 public:
  using IdOf = detail::FunctionRef<std::uint64_t(Entry)>;

  /// From `low` to `high` along x, in fixed point, and the buckets that cover it.
  struct Stretch {
    std::int64_t low;
    std::int64_t high;
    std::uint32_t first_bucket;
    std::uint32_t end_bucket;
    /// A range with more slots is narrowed down by a binary search.
    std::uint32_t most_slots;
  };

  /// There is at least one point, and `bounds` holds them all.
  void build(const GridScale& scale, std::span<const PointRun> runs, const Box& bounds, IdOf id_of);

  std::uint32_t size() const { return size_; }
  /// In fixed point. A bucket holds about half a point.
  std::uint64_t bucket_width() const { return std::uint64_t{1} << shift_; }

  /// The columns, as a `FilterJob` takes them.
  const std::uint32_t* words() const { return words_.data(); }
  std::size_t stride() const { return stride_; }
  std::int64_t x(std::uint32_t slot) const { return xs_.data()[slot]; }

  Stretch stretch(std::int64_t low, std::int64_t high) const {
    const auto bucket_of = [&](std::int64_t x) {
      return static_cast<std::uint32_t>(from_least(std::clamp(x, least_x_, most_x_)) >> shift_);
    };
    // The kernels would take what is 2^32 steps away for near.
    const bool may_wrap = shift_ > 28 || low > most_x_ || high < least_x_;
    const bool is_narrow = static_cast<std::uint64_t>(high - low) < bucket_width() * 2;
    return {low, high, bucket_of(low), bucket_of(high) + 1, may_wrap ? 0 : (is_narrow ? 48 : UINT32_MAX)};
  }

  /// All of the strip that is in the stretch, and perhaps a little more.
  SlotRange slots(const Strip& strip, const Stretch& stretch) const {
    const std::size_t line = line_of(strip);
    if (line == no_line) return {0, 0};
    const std::uint32_t* const starts = starts_.data() + (line * buckets_in_line_);
    const SlotRange range{starts[stretch.first_bucket], starts[stretch.end_bucket]};
    return range.last - range.first <= stretch.most_slots ? range : narrow(range, stretch);
  }

  /// Cuts the slots where the strip changes.
  void each_strip(SlotRange slots, detail::FunctionRef<void(SlotRange)> visit) const;

 private:
  static constexpr std::size_t no_line = SIZE_MAX;

  std::uint64_t from_least(std::int64_t x) const {
    return static_cast<std::uint64_t>(x) - static_cast<std::uint64_t>(least_x_);
  }
  std::size_t line_of(const Strip& strip) const {
    if (!occupied_.empty()) [[unlikely]]
      return find_line(strip);
    const auto y = static_cast<std::uint64_t>(strip.y - least_strip_.y);
    const auto z = static_cast<std::uint64_t>(strip.z - least_strip_.z);
    return y < strips_along_y_ && z < strips_along_z_ ? (z * strips_along_y_) + y : no_line;
  }
  std::size_t find_line(const Strip& strip) const;
  SlotRange narrow(SlotRange range, const Stretch& stretch) const;

  void lay_out(const GridScale& scale, std::span<const PointRun> runs, const Box& bounds);
  template <int Dimensions>
  void place(GridScale scale, std::span<const PointRun> runs, IdOf id_of);

  std::uint32_t size_ = 0;
  std::size_t stride_ = 0;
  Scratch<std::uint32_t> words_;
  Scratch<std::int64_t> xs_;

  /// A line is a strip that has buckets. All within the bounds do, unless they are too many and only these
  /// do.
  std::vector<Strip> occupied_;
  Strip least_strip_;
  std::uint64_t strips_along_y_ = 0;
  std::uint64_t strips_along_z_ = 0;
  std::size_t lines_ = 0;

  std::int64_t least_x_ = 0;
  std::int64_t most_x_ = 0;
  unsigned shift_ = 0;
  std::size_t buckets_in_line_ = 0;
  /// The first slot of each bucket, and the end.
  Scratch<std::uint32_t> starts_;
};

}  // namespace shardless
