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
    /// None if the slot is free.
    EntityId id{};
    /// That of no table until it is sent.
    std::uint32_t table = UINT32_MAX;
    /// The `since_` of the last run that found it subscribed to.
    Stamp covered_at = 0;
  };

  SubscriptionEffects effects_of(const ReplicationSchema& schema, const SubscriptionSet& subscriptions,
                                 const CellRegion* region);
  void release_unsubscribed(const ReplicationSchema& schema, const SubscriptionSet& subscriptions,
                            const Store& store);

  /// By slot.
  std::vector<Sent> sent_;
  /// By slot, one for each wire component.
  std::vector<std::uint64_t> digests_;
  absl::flat_hash_map<std::uint64_t, std::uint32_t> slots_;
  /// By table and row, the slot of the entity that was last seen there. Most stay, and need no look-up by id.
  std::vector<std::vector<std::uint32_t>> slot_hints_;
  std::vector<std::uint32_t> free_slots_;
  /// 0 before the first run.
  Stamp since_ = 0;
  /// The store's, as of the last run.
  std::uint64_t tables_version_ = 0;
  bool has_tiles_ = false;
  /// If the tiles cover all of the cell in the open world, where that is.
  std::optional<Box> covered_;
  /// Of the spaces that the cell can hold.
  Selection selection_;
};

}  // namespace shardless::replication
