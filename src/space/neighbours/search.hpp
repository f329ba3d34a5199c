#pragma once

#include "space/neighbours/found_list.hpp"
#include "space/neighbours/neighbour_index.hpp"

/// The searches of one entity. Each replaces what the list held. None finds an entity that the searcher does
/// not see, and their results are the same on every layout.
namespace shardless {

struct Searcher {
  const Position* position;
  /// `no_entry` if it is not in the index.
  Entry self;
};

/// A box around a point that is near a known position.
struct SearchBox {
  const Position* anchor;
  /// From the anchor to the box's centre, in fixed point.
  std::array<std::int32_t, 3> shift{};
  std::array<float, 3> half_size{};
};

/// Appends all entities of the level that are within `radius` of the box, whether they are seen or not, in
/// the level's order. Their offsets are from the box's centre.
void append_around(const NeighbourIndex& index, const Level& level, const SearchBox& box, float radius,
                   Entry self, FoundList& found);

/// In the order of this level, which can be any but a wide one. `radius` is at most the index's reach.
void find_within(const NeighbourIndex& index, const Level& level, const Searcher& searcher, float radius,
                 FoundList& found);
/// In the order of the level for that radius.
void find_within(const NeighbourIndex& index, const Searcher& searcher, float radius, FoundList& found);

void find_seen(const NeighbourIndex& index, const Searcher& searcher, FoundList& found);

/// Has `no_entry` unless `find_seen` would find it.
Neighbour find_id(const NeighbourIndex& index, const Searcher& searcher, EntityId id);

}  // namespace shardless
