#pragma once

#include "ecs/store.hpp"
#include "replication/subscription_set.hpp"

namespace shardless::replication {

/// What one cell has sent one gateway. Its work follows what has changed in the subscribed regions.
class CellPublisher {
 public:
  /// `region` is where the cell's entities can be, or null if they have no position.
  void run(const ReplicationSchema& schema, const SubscriptionSet& subscriptions, Store& store,
           const CellRegion* region);
  /// The cell has gone.
  void release_all();

  // The outcome, which the caller takes away.
  ByteWriter entities;
  std::vector<EntityId> released;

 private:
  struct SubscriptionEffects;
  class TableWriter;
  struct Sent {
    std::uint32_t table = 0;
    /// Its digests start at this multiple of the number of wire components.
    std::uint32_t slot = 0;
    /// The `since_` of the last run that found it subscribed to.
    Stamp covered_at = 0;
  };

  SubscriptionEffects effects_of(const SubscriptionSet& subscriptions, const CellRegion* region);
  void release_unsubscribed(const ReplicationSchema& schema, const SubscriptionSet& subscriptions,
                            const Store& store);

  absl::flat_hash_map<std::uint64_t, Sent> sent_;
  std::vector<std::uint64_t> digests_;
  std::vector<std::uint32_t> free_slots_;
  /// 0 before the first run.
  Stamp since_ = 0;
  /// The store's, as of the last run.
  std::uint64_t tables_version_ = 0;
  bool has_tiles_ = false;
  /// Of the spaces that the cell can hold.
  Selection selection_;
};

}  // namespace shardless::replication
