#pragma once

#include "space/partition.hpp"

#include <shardless/detail/base/function_ref.hpp>

#include <memory>

namespace shardless {

/// Which cells exist. It is sparse: space without entities needs no cell.
class CellTree {
 public:
  struct Node {
    CellKey key;
    Position middle;
    /// Zero for an inner node. A cell that is made again, or renewed, has a new serial.
    std::uint64_t serial = 0;
    std::array<std::unique_ptr<Node>, 8> children{};

    bool is_cell() const { return serial != 0; }
  };
  using Visit = detail::FunctionRef<void(const Node& cell)>;

  /// Starts as one cell.
  explicit CellTree(const Partition& partition);

  const Partition& partition() const { return partition_; }
  const Node& root() const { return *root_; }
  std::size_t size() const { return size_; }

  /// Null unless the key names a cell.
  const Node* find(const CellKey& key) const;

  /// The cell that holds all of the group, or else the top of its quadtree or octree. Null if there is
  /// neither.
  const Node* top_of(SpaceGroup group) const;

  /// The cell that holds the place, or else the one that `create` should make for it.
  CellKey locate(const Place& place) const;

  /// The cell that holds the place, or else the closest one, of its group if that has any. There must be a
  /// cell.
  const Node& nearest(const Place& place) const;

  /// In Morton order.
  void each(Visit visit) const;
  void each_overlapping(SpaceGroup group, const Box& box, Visit visit) const;

  /// Makes the key a cell, in place of any cells below it. Does nothing if it is a cell already.
  void create(const CellKey& key);
  /// Makes the key an inner node. Cells below it come with `create`.
  void split(const CellKey& key);
  void remove(const CellKey& key);
  void renew(const CellKey& key);
  /// Removes every cell; from now on `locate` names cells of this depth.
  void fix_depth(int depth);

 private:
  Node& reach(const CellKey& key);

  Partition partition_;
  std::unique_ptr<Node> root_;
  std::size_t size_ = 0;
  std::uint64_t last_serial_ = 0;
  int least_depth_ = 0;
};

}  // namespace shardless
