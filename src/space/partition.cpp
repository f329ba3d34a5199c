#include "space/partition.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

namespace shardless {
namespace {

constexpr std::uint64_t width_at(int depth) {
  return std::uint64_t{1} << static_cast<unsigned>(max_cell_depth - depth);
}

}  // namespace

CellKey CellKey::child(unsigned index) const {
  CellKey key = *this;
  if (splits_by_group()) {
    key.group += index * groups_in_child();
    key.group_depth = static_cast<std::uint8_t>(key.group == 0 ? group_levels : group_depth + 1);
    return key;
  }
  ++key.depth;
  for (unsigned axis = 0; axis < 3; ++axis) key.corner[axis] += ((index >> axis) & 1U) * width_at(key.depth);
  return key;
}

unsigned CellKey::branch_to(const CellKey& below) const {
  if (splits_by_group()) return branch_to(below.group);
  unsigned index = 0;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if ((below.corner[axis] & width_at(depth + 1)) != 0) index |= 1U << axis;
  }
  return index;
}

std::strong_ordering operator<=>(const CellKey& left, const CellKey& right) {
  const auto first_difference = [&](std::size_t axis) {
    return std::bit_width(left.corner[axis] ^ right.corner[axis]);
  };
  std::size_t deciding = 2;
  for (const std::size_t axis : {1U, 0U}) {
    if (first_difference(axis) > first_difference(deciding)) deciding = axis;
  }
  return std::tie(left.group, left.corner[deciding], left.group_depth, left.depth) <=>
         std::tie(right.group, right.corner[deciding], right.group_depth, right.depth);
}

Partition::Partition(const Box& bounds, int axes, std::vector<Box> whole_regions)
    : bounds_(bounds), axes_(axes), whole_regions_(std::move(whole_regions)) {
  for (int axis = 0; axis < axes; ++axis) side_ = std::max(side_, bounds.max[axis] - bounds.min[axis]);
}

int Partition::deepest(double min_side) const {
  int depth = 0;
  while (depth < max_cell_depth && side(depth + 1) >= min_side) ++depth;
  return depth;
}

/// Neighbours and ancestors compute a border from the same corner, so they agree on it to the last bit.
double Partition::border(int axis, std::uint64_t corner) const {
  return bounds_.min[axis] + (side_ * (static_cast<double>(corner) / static_cast<double>(width_at(0))));
}

Box Partition::territory(const CellKey& key) const {
  Box box{empty_box.max, empty_box.min};
  for (int axis = 0; axis < axes_; ++axis) {
    const std::uint64_t lower = key.corner.at(axis);
    const std::uint64_t upper = lower + width_at(key.depth);
    if (lower != 0) box.min[axis] = border(axis, lower);
    if (upper != width_at(0)) box.max[axis] = border(axis, upper);
  }
  return box;
}

Box Partition::bounds(const CellKey& key) const {
  Box box = territory(key);
  for (int axis = 0; axis < 3; ++axis) {
    box.min[axis] = std::clamp(box.min[axis], bounds_.min[axis], bounds_.max[axis]);
    box.max[axis] = std::clamp(box.max[axis], bounds_.min[axis], bounds_.max[axis]);
  }
  return box;
}

Position Partition::middle(const CellKey& key) const {
  Position middle;
  for (int axis = 0; axis < axes_; ++axis) {
    middle[axis] = border(axis, key.corner.at(axis) + (width_at(key.depth) / 2));
  }
  return middle;
}

bool Partition::may_split(const CellKey& key) const {
  return key.splits_by_group() || std::ranges::none_of(whole_regions_, [&](const Box& region) {
           const Position centre = middle(key);
           return inside(territory(key), region.min, axes_) &&
                  branch(centre, region.min) != branch(centre, region.max);
         });
}

CellKey Partition::descend(CellKey key, const Place& place, int depth) const {
  while (key.depth < depth && may_split(key)) key = key.child(branch(key, middle(key), place));
  return key;
}

}  // namespace shardless
