#pragma once

#include "cell/cell_data.hpp"
#include "space/neighbours/neighbour_index.hpp"

namespace shardless {

static_assert(chunk_rows == max_chunk_size);

/// Keeps one view's neighbour index pointing at the start-of-tick state of a cell's tables and ghosts.
class ViewIndex {
 public:
  ViewIndex(const ViewPlan& view, const Environment& environment, const CellPlace& place);

  const ViewPlan& view() const { return *view_; }
  const NeighbourIndex& index() const { return *index_; }
  /// The index's chunk for each of the table's. Empty if the view does not show the table.
  std::span<const ChunkId> chunks_of(std::uint32_t table) const {
    return table < tables_.size() ? tables_[table].chunks : std::span<const ChunkId>{};
  }

  /// Starts to load the neighbours' large components, so that a loop does not wait for one after another.
  void prefetch_values(const detail::NeighbourColumns& found) const;

  void refresh(const CellData& cell, Stamp since);
  /// Call it when the tick's systems have run. Returns how many rows they had to index.
  std::size_t finish_searches() { return index_->finish_searches(); }

 private:
  /// What the index has of one table or batch of ghosts.
  struct Indexed {
    std::vector<ChunkId> chunks{};
    /// If the view is rounded: for each chunk, the values that rounding changes.
    std::vector<std::vector<std::pair<TypeIndex, Column>>> rounded{};
  };
  struct IndexedGhosts : Indexed {
    std::shared_ptr<const GhostBatch> batch{};
  };
  /// Null if the rows lack the component.
  using ColumnOf = FunctionRef<const Column*(TypeIndex)>;

  void refresh_table(const CellData& cell, const Table& table, Stamp since);
  void refresh_ghosts(const CellData& cell);
  void resize(Indexed& indexed, std::size_t rows);
  void round(const Plan& plan, Indexed& indexed, Chunk chunk, ColumnOf column_of) const;
  void point_at(const Indexed& indexed, std::span<const EntityId> ids, float reach, ColumnOf column_of,
                const GhostBatch* ghosts);

  const ViewPlan* view_;
  std::unique_ptr<NeighbourIndex> index_;
  /// The place among a chunk's arrays, and the size, of each large value.
  std::vector<std::pair<std::size_t, std::size_t>> large_values_;
  /// By the table's index.
  std::vector<Indexed> tables_;
  std::vector<IndexedGhosts> ghosts_;
};

}  // namespace shardless
