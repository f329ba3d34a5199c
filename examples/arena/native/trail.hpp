#pragma once

#include "protocol.hpp"

namespace arena {

/// Where a predicted entity has just been, oldest first. The server knows nothing of it.
struct Trail {
  std::vector<DVec2> places{};

  static void describe(auto& field) { field("places", &Trail::places); }
};

/// A client-only system, so a rollback does not lay the same places again.
inline void leave_trails(Query<Optional<Trail>, const Position, Optional<const Dash>> movers) {
  constexpr std::size_t longest = 12;
  for (auto [mover, trail, position, dash] : movers) {
    if (trail == nullptr) {
      mover.add(Trail{});
      continue;
    }
    std::vector<DVec2>& places = trail->places;
    const bool is_fast = dash == nullptr || dash->ability.phase == Ability::Phase::active;
    if (is_fast) places.push_back(position.xy());
    if (places.size() > (is_fast ? longest : 0)) places.erase(places.begin());
  }
}

}  // namespace arena
