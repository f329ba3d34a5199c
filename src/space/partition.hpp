#pragma once

#include "space/domain.hpp"

#include <compare>
#include <cstdint>

namespace shardless {

inline constexpr int max_cell_depth = 40;

/// Names a node of the quadtree or octree.
struct CellKey {
  /// The lower corner, counted in cells of the greatest depth.
  std::array<std::uint64_t, 3> corner{};
  std::uint8_t depth = 0;

  /// Bit n of `index` selects the upper half of axis n.
  CellKey child(unsigned index) const;
  /// Which child of its ancestor at `ancestor_depth` this lies in.
  unsigned branch(int ancestor_depth) const;

  friend bool operator==(const CellKey&, const CellKey&) = default;
  /// Along the Morton curve, a parent before its children.
  friend std::strong_ordering operator<=>(const CellKey& left, const CellKey& right);

  static void describe(auto& field) {
    field("corner", &CellKey::corner);
    field("depth", &CellKey::depth);
  }
};

/// The geometry of cells. The root is a cube, so cells are cubes in a world of any proportions.
class Partition {
 public:
  Partition(const Box& bounds, int axes, std::vector<Box> whole_regions = {});

  int axes() const { return axes_; }
  unsigned child_count() const { return 1U << static_cast<unsigned>(axes_); }
  double side(int depth) const { return std::ldexp(side_, -depth); }

  /// The greatest depth whose cells are at least this wide.
  int deepest(double min_side) const;

  /// The positions that belong to the cell. It is endless where the cell has no neighbour.
  Box territory(const CellKey& key) const;
  /// The part of the world that the cell covers.
  Box bounds(const CellKey& key) const;

  Position middle(const CellKey& key) const;
  unsigned branch(const Position& middle, const Position& position) const {
    return (position.x >= middle.x ? 1U : 0U) | (position.y >= middle.y ? 2U : 0U) |
           (axes_ == 3 && position.z >= middle.z ? 4U : 0U);
  }

  /// False if a border between its children would run through a region that is kept whole.
  bool may_split(const CellKey& key) const;

  /// The descendant at `depth` that holds the position, or the last one above it that may exist.
  CellKey descend(CellKey key, const Position& position, int depth) const;

 private:
  double border(int axis, std::uint64_t corner) const;

  Box bounds_;
  int axes_;
  std::vector<Box> whole_regions_;
  double side_ = 0;
};

}  // namespace shardless
