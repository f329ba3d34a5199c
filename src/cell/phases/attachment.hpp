#pragma once

#include "cell/cell_data.hpp"

/// Keeps attached entities with their parents, as far as one cell can. A link to a parent that is elsewhere
/// is left in the cell's `unresolved_links` for the world to resolve.
namespace shardless {

/// Ends the links that the game has ended, and deals with those whose parent is gone. Returns whether there
/// were any, since that can leave further orphans.
bool drop_broken_links(CellData& cell);

/// Puts each entity whose chain of parents ends in this cell into its place.
void place_attached(CellData& cell);

/// The position of the entity at the top of this one's chain. None if the entity cannot be a parent yet.
std::optional<Position> root_position(const CellData& cell, EntityId entity);

/// What the world has found out about an unresolved link.
struct LinkResolution {
  enum class Kind : std::uint8_t { accepted, no_parent, cycle };

  EntityId child;
  Kind kind;
  Position root{};
};

/// After `accepted`, the child is handed over to its parent's cell and placed there.
void apply_resolutions(CellData& cell, std::span<const LinkResolution> resolutions);

}  // namespace shardless
