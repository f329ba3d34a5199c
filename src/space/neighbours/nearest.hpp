#pragma once

#include "space/neighbours/search.hpp"

namespace shardless {

/// Replaces what the list held with the `count` nearest of those that `find_within` finds for one searcher,
/// nearest first. Equal distances are ordered by a hash of both ids, so that no entity is first for all
/// searchers.
void find_nearest(const SpaceIndex& space, const Searchers& searcher, EntityId own_id, float radius,
                  std::size_t count, FoundList& found);

}  // namespace shardless
