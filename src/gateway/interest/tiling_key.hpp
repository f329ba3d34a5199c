#pragma once

#include <cmath>
#include <compare>
#include <cstdint>

namespace shardless::gateway {

/// Says which entities a `Tiling` holds, and which of them may share a tile.
struct TilingKey {
  /// By place, by a field's value, by each of the two owners; those with a component; all.
  enum class Kind : std::uint8_t { grid, value, owner, second_owner, component, all };

  /// Stands for a period, and takes only `EntityCache::urgent`.
  static constexpr std::uint32_t urgent = 0;

  TilingKey with_period(std::uint32_t other) const {
    TilingKey key = *this;
    key.period = other;
    return key;
  }
  double cell_side() const { return std::exp2(level / 2.0); }

  std::uint32_t period = 1;
  Kind kind = Kind::all;
  /// Of a grid.
  int level = 0;
  // As in `CompiledInterest::Node`.
  std::uint32_t component = 0;
  std::uint32_t leaf = 0;
  std::uint64_t negative_zero = 0;

  friend auto operator<=>(const TilingKey&, const TilingKey&) = default;
};

}  // namespace shardless::gateway
