#pragma once

#include "space/neighbours/search.hpp"

namespace shardless {

using detail::LaneGroup;

/// The rows of one table, which all search with the same radius.
struct Searchers {
  std::span<const Position> positions;
  /// The index's chunk for each `max_chunk_size` rows. Empty if they are not in it.
  std::span<const ChunkId> chunks;
};

/// Puts searchers that lie side by side in a strip into groups, and finds the candidates of each group in the
/// order of `find_within`. The groups depend on the cell, but no searcher's neighbours or their order do.
class LaneGroups {
 public:
  /// Whether the radius alone says who is a neighbour.
  static bool can_search(const NeighbourIndex& index, float radius) { return radius <= index.least_extent(); }

  /// There is at least one searcher. A group has at most `lanes`.
  LaneGroups(const NeighbourIndex& index, const Searchers& searchers, float radius, std::size_t lanes);

  /// The groups come in slices, which threads may take at the same time.
  std::size_t slice_count() const { return (order_->size() + slice_slots - 1) / slice_slots; }
  void each_in_slice(std::size_t slice, detail::FunctionRef<void(const LaneGroup&)> visit) const;

 private:
  static constexpr std::uint32_t slice_slots = 1024;
  static constexpr std::uint32_t no_row = UINT32_MAX;

  bool can_use_index_order() const;
  template <int Dimensions>
  void fill(std::span<const std::uint32_t> slots, LaneGroup& group, FoundList& candidates) const;

  const NeighbourIndex* index_;
  const Level* level_;
  Searchers searchers_;
  float radius_;
  std::size_t lanes_;
  /// A grid that holds the searchers, and the first row of each of its chunks, if that is one of theirs.
  const Grid* order_;
  std::vector<std::uint32_t> first_rows_;
  Grid own_order_;
  /// In fixed point.
  std::uint64_t longest_group_;
  std::uint64_t widest_gap_;
};

}  // namespace shardless
