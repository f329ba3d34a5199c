#pragma once

#include "ecs/table.hpp"
#include "replication/gateway_messages.hpp"
#include "replication/replication_schema.hpp"

#include <absl/container/flat_hash_set.h>

namespace shardless::replication {

/// A worker's copy of one gateway's wants.
class SubscriptionSet {
 public:
  void change(const SubscriptionChanges& changes);
  /// What `change` was given since the last `settle`.
  const SubscriptionChanges& news() const { return news_; }
  void settle() { news_.clear(); }

  bool has(const SubscriptionKey& want) const { return wants_.contains(want); }
  const absl::flat_hash_set<std::uint64_t>& entities() const { return entities_; }
  bool has_tile_in(const Box& region) const;

  bool wants_all_of(const Table& table) const {
    return wants_everything_ || table.components().has_any(components_);
  }
  /// For a table that it does not want all of.
  bool wants_row(const ReplicationSchema& schema, const Rows& rows, std::uint32_t row) const;

 private:
  absl::flat_hash_set<SubscriptionKey> wants_;
  absl::flat_hash_set<std::uint64_t> entities_;
  /// How many tiles each level has.
  std::map<unsigned, std::size_t> levels_;
  ComponentSet components_;
  bool wants_everything_ = false;
  SubscriptionChanges news_;
};

}  // namespace shardless::replication
