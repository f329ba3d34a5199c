#pragma once

#include "space/neighbour_index.hpp"

namespace shardless {

struct Search {
  /// The first of them searches, and is never found. The others may follow it.
  Points searchers;
  /// At most the index's reach. Negative: all whose box holds the centre.
  float radius;
  bool with_ids;
};

/// One thread's working memory for searching an index. Rows are in bucket order, so it keeps the candidates
/// around the last bucket that it searched from. While one row after another searches alike, it searches for
/// the next ones in that bucket too.
class SearchCursor {
 public:
  /// Offsets, values and ids, laid out like the index. They are valid until the next search.
  SlotRun search(const NeighbourIndex& index, const Kernels& kernels, const Search& search) {
    const bool follows = search.searchers.positions == next_row_ && index.version() == version_ &&
                         search.radius == radius_ && search.with_ids == with_ids_;
    next_row_ = search.searchers.positions + 1;
    streak_ = follows ? streak_ + 1 : 0;
    ++turn_;
    // Between two ticks, the same row may have become another entity.
    if (!follows || turn_ >= ahead_ || searchers_[turn_].self != search.searchers.ids->value ||
        centres_[turn_] != *search.searchers.positions) [[unlikely]]
      search_anew(index, kernels, search);
    return {{found_.words + searchers_[turn_].first, found_.stride}, searchers_[turn_].count};
  }

  bool has_searched(const NeighbourIndex& index) const { return index.version() == version_; }

 private:
  static constexpr std::uint32_t most_ahead = 32;

  struct Candidates {
    std::uint64_t version = 0;
    Bucket bucket;
    std::array<std::uint32_t, 3> origin{};
    std::uint32_t count = 0;
    Scratch<std::uint32_t> memory;
    Columns columns;
  };

  void search_anew(const NeighbourIndex& index, const Kernels& kernels, const Search& search);
  /// Returns false if it has them already.
  bool gather(const NeighbourIndex& index, const Kernels& kernels, std::size_t level, const Position& centre);
  /// Fills `centres_` and `searchers_`.
  void prepare_searchers(const GridScale& scale, const Candidates& candidates, const Points& searchers,
                         std::size_t most);

  // Of the last search.
  const Position* next_row_ = nullptr;
  std::uint64_t version_ = 0;
  float radius_ = 0;
  bool with_ids_ = false;
  std::uint32_t streak_ = 0;

  /// How many searches are done, and which of them was asked for last.
  std::uint32_t ahead_ = 0;
  std::uint32_t turn_ = 0;
  std::array<Position, most_ahead> centres_{};
  std::array<Searcher, most_ahead> searchers_{};
  Columns found_;

  std::vector<Candidates> levels_;
  std::vector<SlotRun> runs_;
  FilterMemory filter_memory_;
  Scratch<std::uint32_t> found_memory_;
};

}  // namespace shardless
