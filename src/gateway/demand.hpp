#pragma once

#include "gateway/viewer.hpp"

namespace shardless::gateway {

/// What a gateway's clients need of the world, all together.
class Demand {
 public:
  /// What one client adds to it.
  struct Share {
    std::vector<Want> wants;
    /// What they were worked out from.
    std::uint64_t version = 0;
    std::optional<Position> origin;
    /// How far the avatar may go before that is done again.
    double slack = 0;
  };

  explicit Demand(const Catalogue& catalogue) : catalogue_(&catalogue) {}

  void add(const Want& want);
  void remove(const Want& want);
  void follow(const Viewer& viewer, Share& share);
  void withdraw(Share& share);

  WantChanges take_changes() { return std::exchange(changes_, {}); }
  /// Makes the changes those from nothing, for a new epoch.
  void rewind();

 private:
  /// Returns how far the tiles go beyond the disc.
  double add_tiles(const Position& centre, double radius, std::vector<Want>& wants) const;

  const Catalogue* catalogue_;
  absl::flat_hash_map<Want, std::uint32_t> counts_;
  WantChanges changes_;
};

}  // namespace shardless::gateway
