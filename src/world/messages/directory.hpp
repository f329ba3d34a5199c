#pragma once

#include "world/tick/owned_cell.hpp"

namespace shardless {

struct WorkerState;

/// Where the entities are that must be found by id. Each worker knows the cells of its own, and as their
/// *home* it knows the workers of a share of all.
class Directory {
 public:
  /// Before the first round: notes who came and went, and tells their homes.
  void send(WorkerState& worker);
  /// After the arrivals of that round were absorbed.
  void receive(WorkerState& worker);

  /// Between those two calls, all that this tells is whether the entity stays on this worker.
  OwnedCell* owned_cell_of(EntityId entity) const {
    const auto found = owned_cells_.find(entity.value);
    return found != owned_cells_.end() ? found->second : nullptr;
  }
  void prefetch(EntityId entity) const { owned_cells_.prefetch(entity.value); }

  /// For an entity whose home this is.
  std::optional<WorkerIndex> worker_of(EntityId entity) const;

 private:
  void take_changes(OwnedCell& cell);

  absl::flat_hash_map<std::uint64_t, OwnedCell*> owned_cells_;
  absl::flat_hash_map<std::uint64_t, WorkerIndex> workers_;
};

}  // namespace shardless
