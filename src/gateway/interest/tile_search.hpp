#pragma once

#include "gateway/interest/tile_matcher.hpp"
#include "gateway/interest/tilings.hpp"

namespace shardless::gateway {

/// Adds the tiles of one phase that may hold what the source matches. `reach` is as in `Viewer::reach_of`.
void find_tiles(const Viewer& viewer, const CompiledInterest::Node& source, std::optional<double> reach,
                const Tiling& tiling, std::uint32_t phase, IndexSet& tiles);

/// Finds entities for one client at a time, whether or not it is their turn. Each thread has one.
class EntitySearch {
 public:
  EntitySearch(const EntityCache& entities, Tilings& tilings, TileMatcher& matcher)
      : entities_(&entities), tilings_(&tilings), matcher_(&matcher) {}

  void begin_frame() { known_.clear(); }

  /// Adds the urgent entities that its slower scans may hold or need.
  void add_urgent(const Viewer& viewer, IndexSet& slots);
  /// Adds all that it may need.
  void add_all(const Viewer& viewer, IndexSet& slots);
  /// For its watches with a `nearest`: each at its own rate, and at once if there are `slots`. Adds those
  /// that join or leave a list.
  void choose_nearest(Viewer& viewer, const SendRound& round, IndexSet& slots);

 private:
  struct Candidate {
    double squared_distance = 0;
    SlotIndex slot = no_slot;
  };

  const Tiling& tiling_for(const TilingKey& key);
  /// Calls `visit(tile)` while the matcher looks at it. All its entities are as they are now.
  void each_current_tile(const Viewer& viewer, const CompiledInterest::Scan& scan,
                         const CompiledInterest::Source& source, std::optional<double> reach,
                         detail::FunctionRef<void(const Tile&)> visit);
  void list_candidates(const Viewer& viewer, std::uint32_t watch, std::optional<double> reach);
  void choose_nearest(Viewer& viewer, std::uint32_t watch, IndexSet& slots);

  const EntityCache* entities_;
  Tilings* tilings_;
  TileMatcher* matcher_;
  /// Those that it has asked for in this frame, so that threads seldom wait for each other.
  std::map<TilingKey, const Tiling*> known_;
  IndexSet tiles_;
  IndexSet listed_;
  std::vector<Candidate> candidates_;
};

}  // namespace shardless::gateway
