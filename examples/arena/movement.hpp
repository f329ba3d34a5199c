#pragma once

#include "map.hpp"

#include <span>

// web/movement.js does the same in the browser, to the bit.
namespace arena {

/// A body is a square for walls, and a disc for shots.
inline constexpr double body_half = 0.375;
inline constexpr float body_radius = 0.5;
/// An obstacle that is farther from a body is out of its way.
inline constexpr double obstacle_reach = 4;

struct Rectangle {
  DVec2 centre{};
  DVec2 half{};
};

/// Where the obstacle is at the start of that tick.
Rectangle rectangle_of(const Obstacle& obstacle, DVec2 centre, std::uint64_t tick);

/// Moves the box along x and then y, as far as walls and obstacles let it. One that it is inside already does
/// not hold it.
DVec2 slide(Rectangle box, DVec2 step, const Map& map, std::span<const Rectangle> obstacles);

void walk(Query<Position, Dash, const Hands, const Status> bodies, Near<const Position, const Obstacle> near,
          const Map& map, const Time& time);

}  // namespace arena
