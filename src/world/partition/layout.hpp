#pragma once

#include "cell/plan/plan.hpp"
#include "space/cell_tree.hpp"
#include "world/exchange/interconnect.hpp"

namespace shardless {

struct Load {
  /// In entities; see `load_of`.
  double weight = 0;
  /// What the worker's cells usually take of a tick.
  double seconds = 0;

  static void describe(auto& field) {
    field("weight", &Load::weight);
    field("seconds", &Load::seconds);
  }
};

/// What one worker wants changed in the layout.
struct Proposal {
  /// Every worker gives it in the same ticks, and not in all, since it goes to all the others.
  std::optional<Load> load{};
  std::vector<CellKey> splits{};
  std::vector<CellKey> merges{};
  std::vector<CellKey> removals{};
  /// Where on the Morton curve each of these workers is to start.
  std::map<WorkerIndex, CellKey> cuts{};
  std::optional<std::uint8_t> fixed_depth{};

  bool empty() const {
    return !load && splits.empty() && merges.empty() && removals.empty() && cuts.empty() && !fixed_depth;
  }
  static void describe(auto& field) {
    field("load", &Proposal::load);
    field("splits", &Proposal::splits);
    field("merges", &Proposal::merges);
    field("removals", &Proposal::removals);
    field("cuts", &Proposal::cuts);
    field("fixed_depth", &Proposal::fixed_depth);
  }
};

/// Comes after every cell. A worker that starts here has none.
inline constexpr CellKey end_of_curve{.group = end_of_groups};

/// The workers that a layer's cells may be on.
struct WorkerRange {
  WorkerIndex first;
  WorkerIndex count;

  WorkerIndex end() const { return first + count; }
};

/// Which cells exist and which worker has each. Every worker keeps a copy, and applies the same changes
/// in the same order.
class Layout {
 public:
  /// `own_workers` is by layer.
  Layout(const Plan& plan, WorkerIndex workers, std::span<const int> own_workers);

  const CellTree& tree() const { return tree_; }
  const Partition& partition() const { return tree_.partition(); }
  WorkerIndex workers() const { return static_cast<WorkerIndex>(starts_.size()); }
  const WorkerRange& range() const { return range_; }
  /// Changes whenever a cell comes or goes.
  std::uint64_t version() const { return version_; }

  /// Each worker has one stretch of the Morton curve.
  WorkerIndex owner(const CellKey& key) const;
  CellKey end_of(WorkerIndex worker) const {
    return worker + 1 < workers() ? starts_[worker + 1] : end_of_curve;
  }
  /// For a number that came from outside. Throws `InputError` if there is no such worker.
  WorkerIndex checked_worker(std::uint64_t worker) const;
  /// An entity's home: the worker that knows where it is, and that has it if it has no position.
  WorkerIndex owner(EntityId id) const {
    return range_.first + static_cast<WorkerIndex>(id.value % range_.count);
  }

  bool has(const CellKey& key, std::uint64_t serial) const {
    const CellTree::Node* cell = tree_.find(key);
    return cell != nullptr && cell->serial == serial;
  }

  /// A cell that changes worker gets a new serial, so that it moves as ordinary handovers.
  void apply(std::span<const Proposal> proposals);

  /// Makes the cells that entities are being handed over to. The world always keeps at least one.
  void create(std::span<const CellKey> keys);

 private:
  void move_cuts(std::span<const Proposal> proposals);

  CellTree tree_;
  WorkerRange range_;
  std::vector<CellKey> starts_;
  std::uint64_t version_ = 1;
};

}  // namespace shardless
