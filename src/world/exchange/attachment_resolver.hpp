#pragma once

#include "cell/phases/attachment.hpp"
#include "world/tick/worker_state.hpp"

namespace shardless {

/// Brings newly attached entities to their parents' cells. Every worker hears of every unresolved link in the
/// first round and of its parent in the second, so all come to the same result, on cycles too.
class AttachmentResolver {
 public:
  static void send_links(WorkerState& worker);
  /// After the first round. Returns whether any link is unresolved.
  bool receive_links(const WorkerState& worker);
  void send_roots(WorkerState& worker) const;

  /// After the second round. Returns true if all links hold, and their entities are to be handed over and
  /// then placed. Otherwise it only ends those that do not, and the rest must be announced again.
  bool resolve(WorkerState& worker);

 private:
  std::vector<LinkResolution> orphaned_links() const;
  std::vector<LinkResolution> refused_links() const;
  std::vector<LinkResolution> accepted_links();

  /// By child.
  absl::flat_hash_map<EntityId, UnresolvedLink> links_;
  absl::flat_hash_map<EntityId, ChainRoot> roots_;
};

}  // namespace shardless
