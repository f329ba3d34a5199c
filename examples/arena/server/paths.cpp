#include "server/paths.hpp"

#include "movement.hpp"

#include <queue>

namespace arena {
namespace {

using Tile = glm::ivec2;

constexpr int sight = 24;
constexpr int window = (2 * sight) + 1;
constexpr int straight_cost = 10;
constexpr int diagonal_cost = 14;

bool is_safe(char tile) { return tile != '#' && tile != '~'; }
Tile tile_of(DVec2 point) { return {Map::index_of(point.x), Map::index_of(point.y)}; }

int least_cost(Tile from, Tile to) {
  const Tile way = abs(to - from);
  return (straight_cost * std::max(way.x, way.y)) +
         ((diagonal_cost - straight_cost) * std::min(way.x, way.y));
}

/// A* over the tiles around a start. Its costs are integers and its ties go by index, so every machine finds
/// the same way.
class Search {
 public:
  Search(const Map& map, Tile start) : map_(&map), corner_(start - sight) {
    costs_.fill(INT16_MAX);
    costs_[index_of(start)] = 0;
  }

  /// From the tile nearest to the goal back to the start, without that.
  std::vector<Tile> way_to(Tile goal) {
    const int start = index_of(corner_ + sight);
    int nearest = start;
    open_.emplace(least_cost(tile_at(start), goal), start);
    while (!open_.empty() && tile_at(nearest) != goal) {
      const auto [estimate, index] = open_.top();
      open_.pop();
      const int left = least_cost(tile_at(index), goal);
      if (estimate > costs_[index] + left) continue;
      if (left < least_cost(tile_at(nearest), goal)) nearest = index;
      if (!is_inside(goal) && is_at_edge(tile_at(nearest))) break;
      open_neighbours(index, goal);
    }
    std::vector<Tile> way;
    for (int index = nearest; index != start; index = came_from_[index]) way.push_back(tile_at(index));
    return way;
  }

 private:
  int index_of(Tile tile) const { return ((tile.y - corner_.y) * window) + tile.x - corner_.x; }
  Tile tile_at(int index) const { return corner_ + Tile{index % window, index / window}; }
  bool is_inside(Tile tile) const { return clamp(tile, corner_, corner_ + window - 1) == tile; }
  bool is_at_edge(Tile tile) const { return !is_inside(tile - 1) || !is_inside(tile + 1); }

  void open_neighbours(int index, Tile goal) {
    const Tile from = tile_at(index);
    // One who stands in lava may wade out of it.
    const bool wades = map_->tile(from.x, from.y) == '~';
    const auto is_open = [&](int x, int y) {
      return wades ? map_->tile(x, y) != '#' : is_safe(map_->tile(x, y));
    };
    for (const Tile step : {Tile{1, 0}, {0, 1}, {-1, 0}, {0, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}}) {
      const Tile to = from + step;
      if (!is_inside(to) || !is_open(to.x, to.y) || !is_open(to.x, from.y) || !is_open(from.x, to.y))
        continue;
      const int cost = costs_[index] + (least_cost(from, to) * (wades ? 5 : 1));
      if (cost >= costs_[index_of(to)]) continue;
      costs_[index_of(to)] = static_cast<std::int16_t>(cost);
      came_from_[index_of(to)] = static_cast<std::int16_t>(index);
      open_.emplace(cost + least_cost(to, goal), index_of(to));
    }
  }

  const Map* map_;
  Tile corner_;
  std::array<std::int16_t, window * window> costs_{};
  std::array<std::int16_t, window * window> came_from_{};
  std::priority_queue<std::pair<int, int>, std::vector<std::pair<int, int>>, std::greater<>> open_;
};

}  // namespace

bool is_walkable(const Map& map, DVec2 from, DVec2 to) {
  const int steps = static_cast<int>(distance(from, to) / (2 * body_half)) + 1;
  for (int step = 1; step <= steps; ++step) {
    const DVec2 point = mix(from, to, static_cast<double>(step) / steps);
    const Tile least = tile_of(point - body_half);
    const Tile most = tile_of(point + body_half);
    if (!is_safe(map.tile(least.x, least.y)) || !is_safe(map.tile(most.x, most.y)) ||
        !is_safe(map.tile(least.x, most.y)) || !is_safe(map.tile(most.x, least.y)))
      return false;
  }
  return true;
}

std::vector<Vec2> find_path(const Map& map, DVec2 from, DVec2 goal) {
  // An edit can name a goal whose tile no int holds.
  if (!(distance(from, goal) <= 2 * map.side())) return {};
  if (distance(from, goal) <= sight * Map::tile_side && is_walkable(map, from, goal)) return {goal};
  const std::vector<Tile> way = Search{map, tile_of(from)}.way_to(tile_of(goal));
  std::vector<Vec2> corners;
  for (std::size_t index = 0; index < way.size(); ++index) {
    const DVec2 before = index + 1 < way.size() ? Map::centre_of(way[index + 1].x, way[index + 1].y) : from;
    if (corners.empty() || !is_walkable(map, before, corners.back()))
      corners.emplace_back(Map::centre_of(way[index].x, way[index].y));
  }
  return corners;
}

}  // namespace arena
