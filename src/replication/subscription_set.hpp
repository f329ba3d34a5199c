#pragma once

#include "ecs/table.hpp"
#include "replication/gateway_messages.hpp"
#include "replication/replication_schema.hpp"

#include <absl/container/flat_hash_set.h>

namespace shardless::replication {

/// A worker's copy of what one gateway subscribes to.
class SubscriptionSet {
 public:
  void change(const SubscriptionChanges& given);
  /// What `change` was given since the last `clear_changes`.
  const SubscriptionChanges& changes() const { return changes_; }
  void clear_changes() { changes_.clear(); }

  bool has(const SubscriptionKey& key) const { return keys_.contains(key); }
  const absl::flat_hash_set<std::uint64_t>& entities() const { return entities_; }
  bool has_tile_in(const Box& region) const;

  bool covers_table(const Table& table) const {
    return covers_everything_ || table.components().has_any(components_);
  }
  /// For a table that it does not cover whole.
  bool covers_row(const ReplicationSchema& schema, const Rows& rows, std::uint32_t row) const;

 private:
  absl::flat_hash_set<SubscriptionKey> keys_;
  absl::flat_hash_set<std::uint64_t> entities_;
  /// How many tiles each level has.
  std::map<unsigned, std::size_t> levels_;
  ComponentSet components_;
  bool covers_everything_ = false;
  SubscriptionChanges changes_;
};

}  // namespace shardless::replication
