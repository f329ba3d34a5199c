#pragma once

#include "space/neighbours/search.hpp"

namespace shardless {

/// Replaces what the list held with the `count` nearest of those that `find_within` finds, nearest first.
/// Equal distances are ordered by a hash of both ids, so that no entity is first for all searchers.
void find_nearest(const NeighbourIndex& index, const Searcher& searcher, EntityId own_id, float radius,
                  std::size_t count, FoundList& found);

}  // namespace shardless
