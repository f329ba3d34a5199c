#pragma once

#include "ecs/store.hpp"
#include "gateway/catalogue.hpp"

#include <absl/container/flat_hash_map.h>

namespace shardless::gateway {

/// What tells a gateway that a rider was carried through a teleport, even if it is sent none of the entities
/// above the rider.
struct Ride {
  EntityId parent{};
  /// A hash of the ids above it.
  std::uint64_t chain = 0;
  /// The sum of their `Teleports`.
  std::uint32_t teleports = 0;
  /// Of the one at the top.
  Position root{};

  static void describe(auto& field) {
    field("parent", &Ride::parent);
    field("chain", &Ride::chain);
    field("teleports", &Ride::teleports);
    field("root", &Ride::root);
  }
};

/// Finds the rides in one cell, and follows each link once. The cell must not change meanwhile.
class Rides {
 public:
  Rides(const Catalogue& catalogue, const Store& store) : catalogue_(&catalogue), store_(&store) {}

  Ride of(const Anchor& anchor);

 private:
  const Catalogue* catalogue_;
  const Store* store_;
  /// By parent.
  absl::flat_hash_map<std::uint64_t, Ride> known_;
  std::vector<Ride> path_;
};

}  // namespace shardless::gateway
