#pragma once

#include "workload.hpp"

namespace crowd {

/// A player in one tick, as the server has it.
struct Pose {
  DVec2 place;
  float heading = 0;
  Team team;
};

/// The gateway tests rounded positions, so it may decide either way for a player at the edge of a shape.
enum class Match : std::uint8_t { no, maybe, yes };

/// By player, whether the rule selects it for the viewer. It tries them all, and shares no code with the
/// gateway.
std::vector<Match> matches_of(const Rule& rule, std::span<const Pose> poses, std::size_t viewer, double side);

}  // namespace crowd
