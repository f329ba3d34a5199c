#include "space/cell_tree.hpp"

#include <algorithm>
#include <utility>

namespace shardless {
namespace {

using Node = CellTree::Node;

void each_below(const Node& node, CellTree::Visit visit) {
  if (node.is_cell()) visit(node);
  for (const auto& child : node.children) {
    if (child) each_below(*child, visit);
  }
}

void each_overlapping_below(const Partition& partition, const Node& top, const Box& box,
                            CellTree::Visit visit) {
  // An unbounded world has some twenty levels above its cells, at each of which a box takes one branch.
  for (const Node* node = &top; node != nullptr;) {
    if (node->is_cell()) return visit(*node);
    const unsigned must_be_upper = partition.branch(node->middle, box.min);
    const unsigned may_be_upper = partition.branch(node->middle, box.max);
    if ((must_be_upper | may_be_upper) != may_be_upper) return;
    for (unsigned index = must_be_upper; index < may_be_upper; ++index) {
      const bool touched = (index & must_be_upper) == must_be_upper && (index | may_be_upper) == may_be_upper;
      if (touched && node->children[index])
        each_overlapping_below(partition, *node->children[index], box, visit);
    }
    node = node->children[may_be_upper].get();
  }
}

struct Nearest {
  const Node* cell = nullptr;
  double distance_squared = HUGE_VAL;
};

void find_nearest(const Partition& partition, const Node& node, const Position& position, Nearest& best) {
  const Box territory = partition.territory(node.key);
  const DVec3 offset = position.xyz() - glm::clamp(position.xyz(), territory.min.xyz(), territory.max.xyz());
  if (dot(offset, offset) >= best.distance_squared) return;
  if (node.is_cell()) best = {&node, dot(offset, offset)};
  // The position's own branch goes first, so that on a border it wins the tie.
  const unsigned own = node.key.splits_by_group() ? 0 : partition.branch(node.middle, position);
  for (unsigned other = 0; other < partition.child_count(node.key); ++other) {
    if (const auto& child = node.children[own ^ other]) find_nearest(partition, *child, position, best);
  }
}

/// Returns whether the node is left with nothing in it.
bool remove_below(Node& node, const CellKey& key) {
  if (!node.key.is_above(key)) {
    node.serial = 0;
    return true;
  }
  auto& child = node.children[node.key.branch_to(key)];
  if (remove_below(*child, key)) child.reset();
  return std::ranges::none_of(node.children, [](const auto& other) { return other != nullptr; });
}

}  // namespace

CellTree::CellTree(const Partition& partition)
    : partition_(partition), root_(std::make_unique<Node>(Node{{}, partition.middle({})})) {
  create({});
}

const Node* CellTree::find(const CellKey& key) const {
  const Node* node = root_.get();
  while (node != nullptr && node->key.is_above(key)) node = node->children[node->key.branch_to(key)].get();
  return node != nullptr && node->is_cell() ? node : nullptr;
}

const Node* CellTree::top_of(SpaceGroup group) const {
  const Node* node = root_.get();
  while (node != nullptr && !node->is_cell() && node->key.splits_by_group())
    node = node->children[node->key.branch_to(group)].get();
  return node;
}

CellKey CellTree::locate(const Place& place) const {
  const Node* node = root_.get();
  while (!node->is_cell()) {
    const unsigned branch = partition_.branch(node->key, node->middle, place);
    if (!node->children[branch]) return partition_.descend(node->key.child(branch), place, least_depth_);
    node = node->children[branch].get();
  }
  return node->key;
}

const Node& CellTree::nearest(const Place& place) const {
  if (const Node* holder = find(locate(place))) return *holder;
  Nearest best;
  if (const Node* top = top_of(place.group)) find_nearest(partition_, *top, place.position, best);
  if (best.cell == nullptr) find_nearest(partition_, *root_, place.position, best);
  return *best.cell;
}

void CellTree::each(Visit visit) const { each_below(*root_, visit); }

void CellTree::each_overlapping(SpaceGroup group, const Box& box, Visit visit) const {
  if (const Node* top = top_of(group)) each_overlapping_below(partition_, *top, box, visit);
}

/// Makes the path to the key, turning any cell on the way into an inner node.
Node& CellTree::reach(const CellKey& key) {
  Node* node = root_.get();
  while (node->key.is_above(key)) {
    if (std::exchange(node->serial, 0) != 0) --size_;
    const unsigned branch = node->key.branch_to(key);
    auto& child = node->children[branch];
    if (!child) {
      const CellKey child_key = node->key.child(branch);
      child = std::make_unique<Node>(Node{child_key, partition_.middle(child_key)});
    }
    node = child.get();
  }
  return *node;
}

void CellTree::create(const CellKey& key) {
  Node& node = reach(key);
  if (node.is_cell()) return;
  each_below(node, [&](const Node&) { --size_; });
  node.children = {};
  node.serial = ++last_serial_;
  ++size_;
}

void CellTree::split(const CellKey& key) {
  if (std::exchange(reach(key).serial, 0) != 0) --size_;
}

void CellTree::remove(const CellKey& key) {
  if (find(key) == nullptr) return;
  remove_below(*root_, key);
  --size_;
}

void CellTree::renew(const CellKey& key) { reach(key).serial = ++last_serial_; }

void CellTree::fix_depth(int depth) {
  root_->serial = 0;
  root_->children = {};
  size_ = 0;
  least_depth_ = depth;
}

}  // namespace shardless
