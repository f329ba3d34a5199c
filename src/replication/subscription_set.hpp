#pragma once

#include "ecs/table.hpp"
#include "replication/gateway_messages.hpp"
#include "replication/replication_schema.hpp"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

namespace shardless::replication {

/// Where the entities of a cell can be.
struct CellRegion {
  Box box;
  CellKey key;
};

/// The entities that are subscribed to by their components, wherever they stand.
struct Selection {
  ComponentSet components{};
  bool is_everything = false;

  bool covers(const ComponentSet& entity_components) const {
    return is_everything || entity_components.has_any(components);
  }
};

/// A worker's copy of what one gateway subscribes to.
class SubscriptionSet {
 public:
  struct Change {
    SubscriptionKey key;
    EntityId space;
    bool is_subscribed = false;
  };

  void change(const SubscriptionChanges& given);
  /// What `change` was given since the last `clear_changes`.
  const std::vector<Change>& changes() const { return changes_; }
  void clear_changes() { changes_.clear(); }

  /// For a key that is not per space.
  bool has(const SubscriptionKey& key) const { return open_world_.keys.contains(key); }
  const absl::flat_hash_set<std::uint64_t>& entities() const { return entities_; }
  bool has_tile_in(const CellRegion& region) const;
  /// Whether the open world's tiles of one level cover all of the box, but for its upper edges.
  bool has_all_tiles_in(const Box& box) const;
  /// Of all spaces that the region can hold, or with none of all spaces.
  Selection selection_in(const CellRegion* region) const;

  bool covers_table(const Table& table) const;
  /// For a table that it does not cover whole.
  bool covers_row(const ReplicationSchema& schema, const Rows& rows, std::uint32_t row) const;

 private:
  struct SpaceKeys {
    void change(const SubscriptionKey& key, bool is_subscribed);
    bool has_tile_in(const Box& box) const;
    bool has_tile_at(const Position& position) const;

    absl::flat_hash_set<SubscriptionKey> keys;
    /// How many tiles each level has.
    std::map<unsigned, std::size_t> levels;
    Selection selection;
  };

  /// Null if nothing in it is subscribed to.
  const SpaceKeys* keys_of(EntityId space) const;
  bool covers_in_its_space(const Rows& rows, std::uint32_t row) const;

  /// With the keys that are not per space.
  SpaceKeys open_world_;
  absl::flat_hash_map<EntityId, SpaceKeys> spaces_;
  /// Of all spaces. It decides for the entities that they share.
  Selection in_any_space_;
  absl::flat_hash_set<std::uint64_t> entities_;
  std::vector<Change> changes_;
};

}  // namespace shardless::replication
