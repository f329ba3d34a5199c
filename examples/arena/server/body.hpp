// What the server alone knows of a body.
#pragma once

#include "movement.hpp"
#include "server/server.hpp"

namespace arena {

/// The orders of a body that no player is in. The base layer writes it, and the AI reads it.
struct Duty {
  DVec2 point{};
  DVec2 leader{};
  /// It changes with each order.
  std::uint64_t given_tick = 0;
  /// Whether it goes with its commander, and stays dead.
  bool is_summoned = false;

  static void describe(auto& field) {
    field("point", &Duty::point);
    field("leader", &Duty::leader);
    field("given_tick", &Duty::given_tick);
    field("is_summoned", &Duty::is_summoned);
  }
};

/// The AI's controller of a body. Only the AI's layer writes it, and it rests while a player is in the body.
struct Mind {
  DVec2 goal{};
  /// The last is the next.
  std::vector<Vec2> path{};
  std::uint64_t planned_tick = 0;
  DVec2 last_place{};
  std::uint32_t times_stuck = 0;
  /// The `given_tick` of the last order that it has built for.
  std::uint64_t built_for = 0;

  static void describe(auto& field) {
    field("goal", &Mind::goal);
    field("path", &Mind::path);
    field("planned_tick", &Mind::planned_tick);
    field("last_place", &Mind::last_place);
    field("times_stuck", &Mind::times_stuck);
    field("built_for", &Mind::built_for);
  }
};

/// What that controller wants of the body, until its next run.
struct Intent {
  std::optional<DVec2> waypoint{};
  std::optional<DVec2> target{};
  bool trigger = false;
  std::uint16_t presses = 0;

  static void describe(auto& field) {
    field("waypoint", &Intent::waypoint);
    field("target", &Intent::target);
    field("trigger", &Intent::trigger);
    field("presses", &Intent::presses);
  }
};

/// One view for all that asks who is around.
using NearBodies = Near<const Team, const Status, const Hands>;

inline Topic squad_of(UserId commander) { return Topic{"squad", commander.value}; }
inline HitShape shape_of_body(Team team) { return HitShape::sphere(body_radius, team.group()); }

/// On plain floor.
Position random_place(const Map& map, Random random);

/// With no commander it is free.
template <class... More>
EntityId spawn_body(const Source& source, Position place, Team team, Badge badge, More... more) {
  const bool is_summoned = badge.commander != UserId{};
  return source.spawn(place, team, badge, Hands{}, Dash{}, Arms{}, Status{}, Look{}, HitPoints{}, Teleports{},
                      shape_of_body(team), Duty{place.xy(), place.xy(), 0, is_summoned}, Mind{place.xy()},
                      Intent{}, is_summoned ? Subscriptions{{squad_of(badge.commander)}} : Subscriptions{},
                      std::move(more)...);
}

void change_team(const Entity& body, const Status& status, Team team);
/// It leaves its squad, and roams.
void set_free(const Entity& body, Badge& badge);

}  // namespace arena
