#pragma once

#include "gateway/interest/viewer.hpp"

namespace shardless::gateway {

using replication::SubscriptionChanges;
using replication::SubscriptionKey;

/// What a gateway's clients need of the world, all together.
class SubscriptionCounts {
 public:
  /// What one client adds to it.
  struct ClientKeys {
    std::vector<SubscriptionKey> keys;
    EntityId space;
    /// What they were worked out from.
    std::uint64_t version = 0;
    std::optional<Position> origin;
    /// How far the avatar may go before that is done again.
    double slack = 0;
  };

  explicit SubscriptionCounts(const ReplicationSchema& schema) : schema_(&schema) {}

  /// The space counts only for a key that is per space.
  void add(const SubscriptionKey& key, EntityId space = {});
  void remove(const SubscriptionKey& key, EntityId space = {});
  /// Threads may call it at the same time.
  bool must_follow(const Viewer& viewer, const ClientKeys& client) const;
  void follow(const Viewer& viewer, ClientKeys& client);
  void withdraw(ClientKeys& client);

  SubscriptionChanges take_changes() { return std::exchange(changes_, {}); }
  /// Makes the changes those from nothing, for a new epoch.
  void rewind();

 private:
  using KeyInSpace = std::pair<SubscriptionKey, EntityId>;

  static KeyInSpace key_in(const SubscriptionKey& key, EntityId space) {
    return {key, key.is_per_space() ? space : EntityId{}};
  }
  void note_change(const KeyInSpace& changed, bool is_subscribed);
  /// Returns how far the tiles go beyond the disc.
  double add_tiles(const Position& centre, double radius, std::vector<SubscriptionKey>& keys) const;

  const ReplicationSchema* schema_;
  absl::flat_hash_map<KeyInSpace, std::uint32_t> counts_;
  SubscriptionChanges changes_;
};

}  // namespace shardless::gateway
