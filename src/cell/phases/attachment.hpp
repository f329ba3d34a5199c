#pragma once

#include "cell/cell_data.hpp"

/// Keeps attached entities with their parents, as far as one cell can. A link to a parent that is elsewhere
/// is left in the cell's `unresolved_links` for the world to resolve.
namespace shardless {

/// Adds to `orphans`, whose parents are gone, those of the `others` that lose theirs as a result.
void add_further_orphans(std::vector<UnresolvedLink>& orphans, std::span<const UnresolvedLink> others);

/// Ends the links that the game has ended, and deals with those whose parent is gone. Returns whether there
/// were any, since their positions are then to be derived and confined.
bool drop_broken_links(CellData& cell);

/// Puts each entity whose chain of parents ends in this cell into its place.
void place_attached(CellData& cell);

/// Where the entity at the top of a chain is. The whole chain is in its space.
struct ChainRoot {
  Position position{};
  EntityId space{};

  static void describe(auto& field) {
    field("position", &ChainRoot::position);
    field("space", &ChainRoot::space);
  }
};

/// None if the entity cannot be a parent yet.
std::optional<ChainRoot> root_of(const CellData& cell, EntityId entity);

/// What the world has found out about an unresolved link.
struct LinkResolution {
  enum class Kind : std::uint8_t { accepted, no_parent, cycle };

  EntityId child;
  Kind kind;
  ChainRoot root{};
};

/// After `accepted`, the child is handed over to its parent's cell and placed there.
void apply_resolutions(CellData& cell, std::span<const LinkResolution> resolutions);

}  // namespace shardless
