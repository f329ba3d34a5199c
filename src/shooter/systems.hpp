#pragma once

#include <shardless/shooter/hitscan.hpp>
#include <shardless/sim/game.hpp>

namespace shardless::shooter {

/// Call it before any system is added that moves a target.
void add_hitscan(Game& game, const HitscanOptions& options);
void add_hit_points(Game& game);

/// The message that a shot sends to all that could have been in its way.
struct Probe {
  static constexpr std::string_view shardless_name = "ShotProbe";

  std::uint64_t id = 0;
  Shot shot{};

  static void describe(auto& field) {
    field("id", &Probe::id);
    field("shot", &Probe::shot);
  }
};

}  // namespace shardless::shooter
