#pragma once

#include "world/tick/worker_state.hpp"

namespace shardless {

/// Which spaces are open. Every worker hears in the first round of each that opens or closes, and of each
/// other id that an entity names, so all agree on whether any must be cleared.
class OpenSpaces {
 public:
  void send_changes(WorkerState& worker) const;
  void receive_changes(const WorkerState& worker);

  /// Call it once nothing else can open a space in this tick. Returns whether `clear` has anything to do.
  bool settle();
  /// Deals with the cell's entities whose space is not open.
  void clear(const WorkerState& worker, OwnedCell& cell) const;

 private:
  /// Counts, since a space can end in one cell and begin in another, in either order.
  absl::flat_hash_map<EntityId, std::int32_t> open_;
  /// Those that were heard of since `settle`, and whether what is in them goes without a fault.
  absl::flat_hash_map<EntityId, bool> doubtful_;
  absl::flat_hash_set<EntityId> closed_;
  absl::flat_hash_set<EntityId> unknown_;
  /// Of both, sorted.
  std::vector<SpaceGroup> groups_;
};

}  // namespace shardless
