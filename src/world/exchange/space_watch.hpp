#pragma once

#include "cell/spaces.hpp"

#include <absl/container/flat_hash_map.h>

namespace shardless {

/// Finds the spaces that begin or end in one cell, and those that its entities have come to name.
class SpaceWatch {
 public:
  /// For each space: how many more entities stand for it than before, which is 1 or -1.
  using Changes = std::vector<std::pair<EntityId, std::int32_t>>;

  /// Looks at what the game has done since the last call of either function.
  void note_changes(CellData& cell);
  /// Passes over what a handover has done, since that only moves entities.
  void skip_changes(CellData& cell);

  Changes changes;
  /// With repeats.
  std::vector<EntityId> named;

 private:
  void find_changes(const Store& store, Changes& found);

  absl::flat_hash_set<EntityId> held_;
  Stamp seen_ = 0;
};

}  // namespace shardless
