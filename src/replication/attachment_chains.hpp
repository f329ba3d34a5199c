#pragma once

#include "ecs/store.hpp"
#include "replication/replication_schema.hpp"

#include <absl/container/flat_hash_map.h>

namespace shardless::replication {

/// What tells a gateway that a rider was carried through a teleport, even if it is sent none of the entities
/// above the rider.
struct AttachmentChain {
  EntityId parent{};
  /// A hash of the ids above it.
  std::uint64_t chain = 0;
  /// The sum of their `Teleports`.
  std::uint32_t teleports = 0;
  /// Of the one at the top.
  Position root{};

  static void describe(auto& field) {
    field("parent", &AttachmentChain::parent);
    field("chain", &AttachmentChain::chain);
    field("teleports", &AttachmentChain::teleports);
    field("root", &AttachmentChain::root);
  }
};

/// Finds the chains of attachments in one cell, and follows each link once. The cell must not change
/// meanwhile.
class AttachmentChains {
 public:
  AttachmentChains(const ReplicationSchema& schema, const Store& store) : schema_(&schema), store_(&store) {}

  AttachmentChain of(const Anchor& anchor);

 private:
  const ReplicationSchema* schema_;
  const Store* store_;
  /// By parent.
  absl::flat_hash_map<std::uint64_t, AttachmentChain> known_;
  std::vector<AttachmentChain> path_;
};

}  // namespace shardless::replication
