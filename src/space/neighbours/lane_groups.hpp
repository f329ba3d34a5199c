#pragma once

#include "space/neighbours/level_search.hpp"

namespace shardless {

using detail::LaneGroup;

/// The rows of one table, which all make the same search.
struct SearchingRows {
  std::span<const Position> positions;
  const InSpace* spaces;
  /// The index's chunk for each `max_chunk_size` rows. Empty if they are not in it.
  std::span<const ChunkId> chunks;
};

/// Puts searchers that lie side by side in a strip into groups, and finds the candidates of each group in the
/// order of `find_within`. The groups depend on the cell, but no searcher's neighbours or their order do.
class LaneGroups {
 public:
  enum class Goal : std::uint8_t {
    all_within,
    /// The radius is cut to one that should hold a few, and groups in a crowd are left out.
    nearest,
  };

  /// Whether the radius alone says who is a neighbour.
  static bool can_search(const NeighbourIndex& index, float radius) { return radius <= index.least_extent(); }

  /// A group has at most `lanes`. Searchers are left out if their space has nothing to find.
  LaneGroups(const NeighbourIndex& index, const SearchingRows& rows, float radius, Goal goal,
             std::size_t lanes);

  /// The groups come in slices, which threads may take at the same time.
  std::size_t slice_count() const { return slices_.size(); }
  void each_in_slice(std::size_t slice, detail::FunctionRef<void(const LaneGroup&)> visit) const;

 private:
  static constexpr std::uint32_t slice_slots = 1024;
  static constexpr std::uint32_t no_row = UINT32_MAX;

  /// The searchers of one space.
  struct Part {
    const Level* level;
    float radius;
    /// Null if the level's active grid holds them, and they are much of what it holds.
    std::unique_ptr<Grid> own_order{};
    /// In fixed point.
    std::uint64_t longest_group = 0;
    std::uint64_t widest_gap = 0;

    const Grid& order() const { return own_order ? *own_order : *level->active; }
  };
  struct Slice {
    std::uint32_t part;
    SlotRange slots;
  };
  struct Line;

  void note_chunks();
  void add_part(const SpaceIndex& space, const SpaceRows& rows, float radius);
  void list_searchers(const Part& part, SlotRange slots, Line& line) const;
  template <int Dimensions>
  void fill(const Part& part, const Line& line, SlotRange members, LaneGroup& group,
            FoundList& candidates) const;

  const NeighbourIndex* index_;
  SearchingRows rows_;
  Goal goal_;
  std::size_t lanes_;
  /// The first row of each of the index's chunks, if that is one of theirs. Empty unless all theirs are
  /// active.
  std::vector<std::uint32_t> first_rows_;
  std::vector<Part> parts_;
  std::vector<Slice> slices_;
};

}  // namespace shardless
