#pragma once

#include "shooter/hit_history.hpp"

#include <shardless/sim/game.hpp>

namespace shardless::shooter {

inline constexpr double longest_rewind_seconds = 2;

/// Call it before any system is added that moves a target.
void add_hitscan(Game& game, const HitscanOptions& options);
void add_pose_recording(Game& game);
void add_hit_points(Game& game);

/// The asset of the systems for shots.
struct Ballistics {
  Geometry geometry;
};

/// The message of a target that is too far from where it has been for a shot at that place to reach it.
struct FastTarget {
  static constexpr std::string_view shardless_name = "shardless.FastTarget";

  HitHistory history{};

  static void describe(auto& field) { field("history", &FastTarget::history); }
};

/// The message that a shot sends to all that are near its line, and to the background worker.
struct ShotQuery {
  static constexpr std::string_view shardless_name = "ShotProbe";

  std::uint64_t id = 0;
  Shot shot{};
  EntityId space{};

  static void describe(auto& field) {
    field("id", &ShotQuery::id);
    field("shot", &ShotQuery::shot);
    field("space", &ShotQuery::space);
  }
};

}  // namespace shardless::shooter
