#pragma once

#include "space/neighbours/level_search.hpp"

/// What entities see. The results are the same on every layout.
///
/// The functions that take `Searchers` replace what the list held with the neighbours of one after another.
/// They return how many searchers they have served, which is at least one.
namespace shardless {

/// In the order of this level, which can be any but a wide one. `radius` is at most the index's reach.
std::size_t find_within(const NeighbourIndex& index, const Level& level, const Searchers& searchers,
                        float radius, FoundList& found, SearchEnds& ends);
/// In the order of the level for that radius.
std::size_t find_within(const SpaceIndex& space, const Searchers& searchers, float radius, FoundList& found,
                        SearchEnds& ends);

std::size_t find_seen(const SpaceIndex& space, const Searchers& searchers, FoundList& found,
                      SearchEnds& ends);

struct Searcher {
  const Position* position;
  EntityId space;
  /// `no_entry` if it is not in the index.
  Entry self;
};

/// Returns false unless `find_seen` would find it.
bool find_id(const NeighbourIndex& index, const Searcher& searcher, EntityId id, Neighbour& found);

}  // namespace shardless
