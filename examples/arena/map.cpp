#include "map.hpp"

namespace arena {

// clang-format off
const std::array<std::string_view, Map::block_tiles> Map::rows{
    "........................",
    "........................",
    "..####D.####............",
    "..#........#....##..c...",
    "..#..c.....#....##......",
    "..#....++..d............",
    "..#....++...............",
    "..#........#.......###..",
    "..#........#.........#..",
    "..##########.........#..",
    "........................",
    "..c.....................",
    "........................",
    "......~~~~~~~~~~~~......",
    "..##..~~~~~~~~~~~~......",
    "..##..~~~~~~~~~~~~..#...",
    "....................#...",
    "....................#...",
    "........................",
    "....#......######.......",
    "....#...................",
    "....####..............c.",
    "........................",
    "........................"};
// clang-format on

char Map::tile(int x, int y) const {
  const auto tiles = static_cast<int>(blocks * block_tiles);
  return x < 0 || y < 0 || x >= tiles || y >= tiles ? '#' : rows[y % block_tiles][x % block_tiles];
}

DVec2 Map::cut_at_wall(DVec2 from, DVec2 to) const {
  const DVec2 way = to - from;
  glm::ivec2 at{index_of(from.x), index_of(from.y)};
  for (double share = 0; share < 1;) {
    if (tile(at.x, at.y) == '#') return from + (share * way);
    const auto exit = [&](int axis) {
      const double edge = (at[axis] + (way[axis] > 0 ? 1 : 0)) * tile_side;
      return way[axis] == 0 ? HUGE_VAL : (edge - from[axis]) / way[axis];
    };
    const int axis = exit(0) <= exit(1) ? 0 : 1;
    share = exit(axis);
    at[axis] += way[axis] > 0 ? 1 : -1;
  }
  return to;
}

DVec2 Map::platform_near(DVec2 point, std::uint64_t tick) {
  constexpr std::uint64_t crossing_ticks = 576;
  constexpr DVec2 dock{15, 29};
  const std::uint64_t phase = tick % (2 * crossing_ticks);
  const auto ticks_out = static_cast<double>(std::min(phase, (2 * crossing_ticks) - phase));
  return corner_of_block(point) + dock + DVec2{ticks_out * 8 * grain, 0};
}

bool Map::is_on_platform(DVec2 point, std::uint64_t tick) {
  const DVec2 offset = abs(point - platform_near(point, tick));
  return std::max(offset.x, offset.y) <= platform_half;
}

}  // namespace arena
