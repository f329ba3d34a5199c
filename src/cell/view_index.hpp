#pragma once

#include "cell/cell_data.hpp"
#include "space/neighbour_index.hpp"

namespace shardless {

/// Keeps one view's neighbour index in step with a cell, and decides which chunks and ghost batches are
/// in which tier.
class ViewIndex {
 public:
  explicit ViewIndex(const ViewPlan& view);

  const ViewPlan& view() const { return *view_; }
  const NeighbourIndex& index() const { return index_; }

  /// Returns how many rows it had to index.
  std::size_t refresh(const CellData& cell, Stamp since);

 private:
  /// A tag in the settled tier, or one of these.
  using Place = std::uint32_t;
  static constexpr Place fresh = UINT32_MAX;
  static constexpr Place quiet = UINT32_MAX - 1;

  struct TablePlaces {
    const Table* table;
    float reach;
    std::vector<Place> chunks{};
    bool all_settled = false;
  };
  struct BatchPlace {
    std::shared_ptr<const GhostBatch> batch;
    float reach;
    Place place = fresh;
  };
  /// `visit(place, rows, first, last, reach, is_ghost)`
  void each_span(bool settled_too, const auto& visit);

  bool note_table_changes(const CellData& cell, Stamp since);
  bool note_ghost_changes(const CellData& cell);
  void unsettle(Place& place);
  void make_room_for_boxes(const Rows& rows, float reach);
  bool worth_settling();
  std::size_t rebuild(NeighbourIndex::Tier tier, const Plan& plan);

  const ViewPlan* view_;
  NeighbourIndex index_;
  std::size_t tables_seen_ = 0;
  std::vector<TablePlaces> tables_;
  std::vector<BatchPlace> batches_;
  /// Values that the index points at, for each tier.
  std::array<std::vector<Column>, 2> copies_;
  /// The rows of each settled span.
  std::vector<std::uint32_t> settled_sizes_;
  std::size_t settled_rows_ = 0;
  /// Unchanged rows that were indexed again since the settled tier was built.
  std::size_t wasted_rows_ = 0;
};

}  // namespace shardless
