#pragma once

#include "protocol.hpp"

namespace arena {

/// The asset with all that never changes: a square of equal blocks, with a wall around it.
struct Map {
  static constexpr double tile_side = 2;
  static constexpr int block_tiles = 24;
  static constexpr double block_side = tile_side * block_tiles;
  static constexpr double platform_half = 3;

  /// `#` is a wall, `~` lava and `+` a place that heals. The rest is floor, on which `c` starts a crate, and
  /// `D` and `d` the first tile of a door along x and y.
  static const std::array<std::string_view, block_tiles> rows;

  std::uint32_t blocks = 4;

  double side() const { return blocks * block_side; }
  char tile(int x, int y) const;
  char tile_at(DVec2 point) const { return tile(index_of(point.x), index_of(point.y)); }
  static int index_of(double coordinate) { return static_cast<int>(std::floor(coordinate / tile_side)); }
  static DVec2 centre_of(int x, int y) { return (DVec2{x, y} + 0.5) * tile_side; }
  static DVec2 corner_of_block(DVec2 point) { return floor(point / block_side) * block_side; }

  /// Where the line meets its first wall, or else `to`.
  DVec2 cut_at_wall(DVec2 from, DVec2 to) const;

  /// The centre of the platform in the point's block, at the end of that tick.
  static DVec2 platform_near(DVec2 point, std::uint64_t tick);
  static bool is_on_platform(DVec2 point, std::uint64_t tick);

  static void describe(auto& field) { field("blocks", &Map::blocks); }
};

}  // namespace arena
