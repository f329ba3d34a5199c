#pragma once

#include <shardless/core/entity_id.hpp>

#include <string_view>

namespace shardless {

/// The tag that makes an entity a space, such as a dungeon or a match. When it is despawned or loses the tag,
/// all that is in the space is despawned in the same tick.
struct Space {
  static constexpr std::string_view shardless_name = "shardless.Space";
};

/// The component that puts an entity into a space. Without it, or with no id, the entity is in the open
/// world. Neighbours, areas, hitscan and clients' views never cross spaces.
struct InSpace {
  static constexpr std::string_view shardless_name = "shardless.InSpace";

  EntityId space{};

  static void describe(auto& field) { field("space", &InSpace::space); }
};

}  // namespace shardless
