#pragma once

#include "space/neighbour_index.hpp"

namespace shardless {

/// One thread's working memory for finding a neighbour by its id. The kernels of a full search decide whether
/// it is seen, so the two always agree.
class IdLookup {
 public:
  /// Empty unless the searcher, which is the first of the points, sees that entity. It is laid out like the
  /// result of a search, and valid until the next lookup.
  SlotRun find(const NeighbourIndex& index, const Kernels& kernels, const Points& searcher, EntityId id);

 private:
  std::vector<SlotRun> runs_;
  Scratch<std::uint32_t> candidate_memory_;
  Scratch<std::uint32_t> found_memory_;
};

}  // namespace shardless
