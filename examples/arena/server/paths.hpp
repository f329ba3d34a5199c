#pragma once

#include "map.hpp"

namespace arena {

/// Whether a body can walk straight there, with no wall or lava in its way.
bool is_walkable(const Map& map, DVec2 from, DVec2 to);

/// The corners of a short way, last first. It looks 48 m around, so for a goal that is farther, or cannot be
/// reached, it ends as near to that as it gets.
std::vector<Vec2> find_path(const Map& map, DVec2 from, DVec2 goal);

}  // namespace arena
