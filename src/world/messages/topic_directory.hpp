#pragma once

#include "world/tick/owned_cell.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless {

struct WorkerState;

/// Who has subscribers for a topic or user. Each worker knows which of its cells do, and as the *home* of a
/// share of the keys it knows which workers do.
class TopicDirectory {
 public:
  /// Before the first round: tells the homes what will have changed once the handovers have arrived.
  void send(WorkerState& worker);
  /// After the arrivals of that round were absorbed.
  void receive(WorkerState& worker);

  std::span<OwnedCell* const> owned_cells_of(const WorkerState& worker, std::uint64_t key);
  /// For a key whose home this is.
  std::span<const WorkerIndex> workers_of(std::uint64_t key) const;

 private:
  void list_cells(const WorkerState& worker);
  /// Returns false if the changes are not all known, or cells have come or gone.
  bool follow_changes(const WorkerState& worker);

  absl::flat_hash_map<std::uint64_t, absl::InlinedVector<OwnedCell*, 1>> owned_cells_;
  /// The versions of the layout and of the cells' subscribers that `owned_cells_` was listed from.
  std::pair<std::uint64_t, std::uint64_t> listed_{};
  std::vector<const OwnedCell*> listed_cells_;
  bool checked_ = false;
  absl::flat_hash_map<std::uint64_t, absl::InlinedVector<WorkerIndex, 2>> workers_;
};

}  // namespace shardless
