// Doors, crates and platforms.

#include "server/scenery.hpp"

#include "server/body.hpp"

namespace arena {
namespace {

constexpr float crate_half = 0.75;

struct Door {
  std::uint64_t shuts_tick = 0;
  static void describe(auto& field) { field("shuts_tick", &Door::shuts_tick); }
};
struct Crate {};
struct Decay {};

HitShape shape_of_obstacle(const Obstacle& obstacle) {
  return HitShape::box({obstacle.half, 0}, obstacle.is_solid ? scenery_group : 0);
}

template <class Kind>
EntityId spawn_obstacle(const Source& source, DVec2 place, const Obstacle& obstacle, Kind kind) {
  return source.spawn(Position::at(place), obstacle, shape_of_obstacle(obstacle), kind);
}

void furnish(Start start, const Map& map) {
  const auto tiles = static_cast<int>(map.blocks * Map::block_tiles);
  for (int y = 0; y < tiles; ++y) {
    for (int x = 0; x < tiles; ++x) {
      const DVec2 centre = Map::centre_of(x, y);
      const char tile = map.tile(x, y);
      if (tile == 'c') spawn_obstacle(start, centre, {Vec2{crate_half}}, Crate{});
      if (tile == 'D')
        spawn_obstacle(start, centre + DVec2{1, 0}, {.half = {2, 0.25}, .kind = Obstacle::Kind::door},
                       Door{});
      if (tile == 'd')
        spawn_obstacle(start, centre + DVec2{0, 1}, {.half = {0.25, 2}, .kind = Obstacle::Kind::door},
                       Door{});
      // Its mast stops shots.
      if (x % Map::block_tiles == 0 && y % Map::block_tiles == 0)
        start.spawn(Position::at(Map::platform_near(centre, 0)), Platform{},
                    HitShape::sphere(0.4F, scenery_group));
    }
  }
}

void work_doors(Query<Door, const Obstacle> doors, NearBodies bodies, const Time& time) {
  constexpr std::uint64_t ticks_open = 45;
  for (auto [entity, door, obstacle] : doors) {
    for (auto [id, offset, team, status, hands] : bodies.within(entity, obstacle_reach)) {
      if (!status.is_dead) door.shuts_tick = time.tick + ticks_open;
    }
    Obstacle moved = obstacle;
    moved.is_solid = time.tick >= door.shuts_tick;
    if (moved.is_solid == obstacle.is_solid) continue;
    entity.add(moved);
    entity.add(shape_of_obstacle(moved));
  }
}

/// Along each axis, -1, 0 or 1.
DVec2 push_on(const Entity& crate, NearBodies bodies, std::uint64_t tick) {
  // A body follows a tick behind.
  constexpr double touching = 12 * grain;
  DVec2 push{};
  for (auto [id, offset, team, status, hands] : bodies.within(crate, 2)) {
    const DVec2 gap = DVec2{abs(offset)} - (crate_half + body_half);
    for (int axis = 0; axis < 2 && status.can_act(tick); ++axis) {
      const double along = hands.input.move()[axis];
      if (std::abs(gap[axis]) <= touching && gap[1 - axis] < -grain && along * offset[axis] < 0)
        push[axis] += glm::sign(along);
    }
  }
  return sign(push);
}

void push_crates(Query<Position, Obstacle, Crate> crates, NearBodies bodies,
                 Near<const Position, const Obstacle> near, const Map& map, const Time& time) {
  for (auto [crate, position, obstacle] : crates) {
    const DVec2 from = position.xy();
    if (const DVec2 push = push_on(crate, bodies, time.tick); push != DVec2{}) {
      std::vector<Rectangle> others;
      for (auto [id, offset, place, other] : near.seen_by(crate)) {
        if (other.is_solid) others.push_back({place.xy(), other.half});
      }
      position = Position::at(slide({from, DVec2{crate_half}}, push * (10 * grain), map, others));
    }
    const DVec2 drift = round((position.xy() - from) / grain);
    obstacle.drift_x = static_cast<std::int8_t>(drift.x);
    obstacle.drift_y = static_cast<std::int8_t>(drift.y);
    if (drift != DVec2{}) obstacle.moved_tick = time.tick;
  }
}

void ferry(Query<Position, Platform> platforms, const Time& time) {
  for (auto [platform, position] : platforms)
    position = Position::at(Map::platform_near(position.xy(), time.tick));
}

void decay(Inbox<Decay, Crate> decays) {
  for (auto [message, barricade] : decays) barricade.despawn();
}

}  // namespace

void build_barricade(const Source& builder, DVec2 place) {
  const Obstacle barricade{.half = Vec2{crate_half}, .kind = Obstacle::Kind::barricade};
  // Bodies see it at a multiple of the grain, so that is where it stands.
  builder.send_after(3600, spawn_obstacle(builder, round(place / grain) * grain, barricade, Crate{}),
                     Decay{});
}

void add_scenery(Game& game) {
  game.on_start(furnish).system<work_doors>().system<push_crates>().system<ferry>().system<decay>();
}

}  // namespace arena
