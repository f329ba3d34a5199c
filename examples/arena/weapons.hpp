#pragma once

#include "map.hpp"

namespace arena {

inline constexpr double rifle_range = 18;

/// `aim` is not zero.
Shot rifle_shot(const Position& from, DVec2 aim, Team team, const Map& map);

void use_arms(
    Query<Arms, const Position, const Hands, const Status, const Team, Optional<const Avatar>> bodies,
    const Hitscan& hitscan, const Map& map, const Time& time);
void fly_rockets(Query<Position, const Rocket, const Team> rockets, const Map& map, const Time& time);

}  // namespace arena
