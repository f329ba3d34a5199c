#pragma once

#include "server/body.hpp"

namespace arena {

inline constexpr std::size_t max_followers = 8;

/// All that moves with a player from body to body.
struct Squad {
  struct Follower {
    EntityId id{};
    DVec2 place{};
    std::uint64_t heard_tick = 0;

    static void describe(auto& field) {
      field("id", &Follower::id);
      field("place", &Follower::place);
      field("heard_tick", &Follower::heard_tick);
    }
  };

  std::vector<Follower> followers{};
  Order order = Order::follow;
  DVec2 point{};
  std::uint64_t given_tick = 0;
  /// While it waits for a follower to take the player over.
  std::uint64_t busy_until = 0;

  static void describe(auto& field) {
    field("followers", &Squad::followers);
    field("order", &Squad::order);
    field("point", &Squad::point);
    field("given_tick", &Squad::given_tick);
    field("busy_until", &Squad::busy_until);
  }
};

/// From a follower to its commander: this free body could join.
struct Nominee {
  EntityId id{};

  static void describe(auto& field) { field("id", &Nominee::id); }
};

}  // namespace arena
