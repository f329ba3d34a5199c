#pragma once

#include "cell/cell_data.hpp"
#include "world/partition/layout.hpp"

namespace shardless {

/// A cell's territory, which in a wrapping world ends where the world does.
Box territory_within_world(const Layout& layout, const Domain& domain, const CellKey& key);

/// The boxes of a table's entities, a little too large, so that no rounding here or in the index can make an
/// entity visible in a cell that was sent no ghost of it.
class GhostBoxes {
 public:
  GhostBoxes(const CellData& cell, const Table& table);

  /// Appends the chunk's rows whose box leaves `interior`.
  void find_leaving(const Box& interior, Chunk chunk, std::vector<std::uint32_t>& rows) const;

  /// Calls `visit(cell, image, rows)` for each cell that some of the boxes reach into, once they are moved by
  /// one of the world's images. That leaves out their own cell, unless they are moved.
  using Visit = FunctionRef<void(const CellTree::Node& cell, const DVec3& image, RowList rows)>;
  void route(const Layout& layout, const CellKey& own_key, RowList rows, Visit visit) const;

 private:
  class Descent;

  Box padded(const Reach& reach) const;

  const Plan* plan_;
  const Position* positions_;
  /// Null if all have the usual box.
  const Reach* own_ = nullptr;
  /// Whoever sees the entity can be outside its cell, and a shared system sees it at a rounded position.
  double leeway_;
  Box usual_;
};

}  // namespace shardless
