#pragma once

#include "base/fields/schema.hpp"

#include <shardless/core/entity_id.hpp>
#include <shardless/core/position.hpp>
#include <shardless/core/space.hpp>

namespace shardless {

/// The engine's own components come first in every schema.
inline constexpr TypeIndex position_component = 0;
inline constexpr TypeIndex reach_component = 1;
inline constexpr TypeIndex set_aside_component = 2;
inline constexpr TypeIndex avatar_component = 3;
inline constexpr TypeIndex subscriptions_component = 4;
inline constexpr TypeIndex attached_component = 5;
inline constexpr TypeIndex orientation_component = 6;
inline constexpr TypeIndex anchor_component = 7;
inline constexpr TypeIndex space_component = 8;
inline constexpr TypeIndex in_space_component = 9;
inline constexpr TypeIndex first_game_component = 10;

/// What the engine adds to an attached entity once it is with its parent. The entity belongs to the cell that
/// holds `root`, the position of the top of its chain.
struct Anchor {
  static constexpr std::string_view shardless_name = "AttachedAnchor";

  EntityId parent{};
  Position root{};

  static void describe(auto& field) {
    field("parent", &Anchor::parent);
    field("root", &Anchor::root);
  }
};

/// What the engine adds to an avatar that has failed, until it gets through a tick.
struct LostTick {
  static constexpr std::string_view shardless_name = "shardless.LostTick";
};

}  // namespace shardless
