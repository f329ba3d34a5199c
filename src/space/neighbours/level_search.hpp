#pragma once

#include "space/neighbours/found_list.hpp"
#include "space/neighbours/neighbour_index.hpp"

/// Finds the entities of one level that are near a place, whether they are seen from there or not.
namespace shardless {

/// Searchers that lie side by side in one chunk, and are in one space. They are at most `max_searchers`.
struct Searchers {
  std::span<const Position> positions;
  /// `no_entry` if they are not in the index.
  Entry first;

  Entry entry(std::size_t searcher) const {
    return first != detail::no_entry ? first + static_cast<Entry>(searcher) : first;
  }
};

/// A box near each searcher, and all within `radius` of it.
struct SearchShape {
  float radius = 0;
  std::array<float, 3> half_size{};
  /// From the searcher to the box's centre, in fixed point.
  std::array<std::int32_t, 3> shift{};
};

using detail::SearchEnds;

/// Appends what is in the shape for one searcher after another, in the level's order and with offsets from
/// the box's centre. It stops early if they are very many, and returns how many searchers it has served.
std::size_t append_around(const NeighbourIndex& index, const Level& level, const Searchers& searchers,
                          const SearchShape& shape, FoundList& found, SearchEnds& ends);

/// About how many entities of the position's own strip are within the level's radius.
std::size_t count_beside(const Level& level, const Position& position);

}  // namespace shardless
