#pragma once

#include "ecs/store.hpp"
#include "replication/subscription_set.hpp"

namespace shardless::replication {

/// What one cell has sent one gateway. Its work follows what has changed in the wanted regions.
class CellPublisher {
 public:
  /// `region` is where the cell's entities can be, or null if they have no position.
  void run(const ReplicationSchema& schema, const SubscriptionSet& subscriptions, Store& store,
           const Box* region);
  /// The cell has gone.
  void release_all();

  // The outcome, which the caller takes away.
  ByteWriter entities;
  std::vector<EntityId> released;

 private:
  struct News;
  class TableWriter;
  struct Sent {
    std::uint32_t table = 0;
    /// Its digests start at this multiple of the number of wire components.
    std::uint32_t place = 0;
    /// The `since_` of the last run that found it wanted.
    Stamp wanted = 0;
  };

  News read_news(const SubscriptionSet& subscriptions, const Box* region);
  void release_unwanted(const ReplicationSchema& schema, const SubscriptionSet& subscriptions,
                        const Store& store);

  absl::flat_hash_map<std::uint64_t, Sent> sent_;
  std::vector<std::uint64_t> digests_;
  std::vector<std::uint32_t> vacant_places_;
  /// 0 before the first run.
  Stamp since_ = 0;
  bool has_tiles_ = false;
};

}  // namespace shardless::replication
