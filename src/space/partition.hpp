#pragma once

#include "space/domain.hpp"

#include <shardless/core/hash.hpp>
#include <shardless/core/space.hpp>

#include <compare>
#include <cstdint>

namespace shardless {

inline constexpr int max_cell_depth = 40;

/// The spaces that always share their cells. The open world is alone in group 0, and the others are spread
/// over the groups from 2^16 to 2^17.
using SpaceGroup = std::uint32_t;
inline constexpr int group_levels = 9;
inline constexpr SpaceGroup end_of_groups = 1U << 17U;

constexpr SpaceGroup group_of(EntityId space) {
  return space ? static_cast<SpaceGroup>(mix(space.value) >> 48U) | (1U << 16U) : 0;
}

/// All that decides an entity's cell.
struct Place {
  Position position{};
  SpaceGroup group = 0;

  static void describe(auto& field) {
    field("position", &Place::position);
    field("group", &Place::group);
  }
};

/// Names a node of the cell tree. The root parts the open world from the other spaces, and the next levels
/// part those by group, so that small spaces share a cell. Below each single group is a quadtree or octree.
struct CellKey {
  /// The lower corner, counted in cells of the greatest depth.
  std::array<std::uint64_t, 3> corner{};
  /// In the quadtree or octree.
  std::uint8_t depth = 0;
  /// The first of its groups, and how many of the levels that part them are above it.
  SpaceGroup group = 0;
  std::uint8_t group_depth = 0;

  bool splits_by_group() const { return group_depth < group_levels; }
  bool holds(SpaceGroup other) const { return other - group < group_count(); }
  /// For two keys on one path from the root.
  bool is_above(const CellKey& other) const { return group_depth < other.group_depth || depth < other.depth; }
  /// Whether it can name a node. It is for keys that came from outside.
  bool is_sound() const {
    return depth <= max_cell_depth && group_depth <= group_levels && group < end_of_groups &&
           (depth == 0 || !splits_by_group());
  }

  /// Below a single group, bit n of `index` selects the upper half of axis n.
  CellKey child(unsigned index) const;
  /// Which of its children a key below it lies in.
  unsigned branch_to(const CellKey& below) const;
  /// The same for a group that it holds, if it splits by group.
  unsigned branch_to(SpaceGroup held) const { return (held - group) / groups_in_child(); }

  friend bool operator==(const CellKey&, const CellKey&) = default;
  /// By group and then along the Morton curve, a parent before its children.
  friend std::strong_ordering operator<=>(const CellKey& left, const CellKey& right);

  static void describe(auto& field) {
    field("corner", &CellKey::corner);
    field("depth", &CellKey::depth);
    field("group", &CellKey::group);
    field("group_depth", &CellKey::group_depth);
  }

 private:
  SpaceGroup groups_in_child() const {
    return 1U << static_cast<unsigned>(2 * (group_levels - 1 - group_depth));
  }
  SpaceGroup group_count() const { return splits_by_group() ? 4 * groups_in_child() : 1; }
};

/// The geometry of cells. The root is a cube, so cells are cubes in a world of any proportions.
class Partition {
 public:
  Partition(const Box& bounds, int axes, std::vector<Box> whole_regions = {});

  int axes() const { return axes_; }
  unsigned child_count(const CellKey& key) const {
    if (key.splits_by_group()) return key.group_depth == 0 ? 2 : 4;
    return 1U << static_cast<unsigned>(axes_);
  }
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

  unsigned branch(const CellKey& key, const Position& middle, const Place& place) const {
    return key.splits_by_group() ? key.branch_to(place.group) : branch(middle, place.position);
  }

  /// False if a border between its children would run through a region that is kept whole.
  bool may_split(const CellKey& key) const;

  /// The descendant at `depth` that holds the place, or the last one above it that may exist.
  CellKey descend(CellKey key, const Place& place, int depth) const;

 private:
  double border(int axis, std::uint64_t corner) const;

  Box bounds_;
  int axes_;
  std::vector<Box> whole_regions_;
  double side_ = 0;
};

}  // namespace shardless
