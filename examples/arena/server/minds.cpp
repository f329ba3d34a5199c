// The AI thinks ten times a second on a layer of its own, and its bodies obey in every tick.

#include "server/paths.hpp"
#include "server/scenery.hpp"
#include "server/squad.hpp"

namespace arena {
namespace {

constexpr double eyesight = 14;
constexpr double close_enough = 1;

using NearOthers = Near<const Team, const Status, const Badge>;

DVec2 random_offset(Random& random, double least, double most) {
  const double size = random.uniform(least, most);
  return size * DVec2{random.direction2()};
}

struct Sighting {
  EntityId id{};
  DVec2 place{};
  double distance = HUGE_VAL;
};

/// One body, for one run of the layer.
struct Thinker {
  Entity body;
  Mind& mind;
  DVec2 at;
  Team team;
  const Badge& badge;
  const Duty& duty;
  const Map& map;
  std::uint64_t tick;
  Random random;

  /// The nearest that is alive and in plain sight.
  Sighting look_for(NearOthers others, const auto& is_wanted) const {
    Sighting nearest;
    for (auto [id, offset, its_team, status, its_badge] : others.within(body, eyesight)) {
      const Sighting seen{id, at + DVec2{offset}, length(offset)};
      if (seen.distance < nearest.distance && !status.is_dead && is_wanted(its_team, its_badge) &&
          map.cut_at_wall(at, seen.place) == seen.place)
        nearest = seen;
    }
    return nearest;
  }

  /// Each has a place of its own around a point.
  DVec2 beside(DVec2 point) const { return point + (2.0 * DVec2{Random{body.id().value}.direction2()}); }

  DVec2 roaming_goal() {
    const bool is_bored = mind.path.empty() || random.chance(0.01);
    return is_bored ? at + random_offset(random, 6, 20) : mind.goal;
  }

  DVec2 goal_for_recruiting(NearOthers others) const {
    const Sighting free = look_for(others, [&](Team its_team, const Badge& its_badge) {
      return its_team == team && its_badge.commander == UserId{};
    });
    if (free.distance < 3) body.send(badge.commander, Nominee{free.id});
    return free.id ? free.place : beside(duty.point);
  }

  DVec2 goal_for_building() {
    if (mind.built_for == duty.given_tick) return at;
    const DVec2 site = beside(duty.point);
    if (distance(at, site) < 3 && is_walkable(map, site, site)) {
      build_barricade(body, site);
      mind.built_for = duty.given_tick;
    }
    return site;
  }

  DVec2 goal_for(const Sighting& enemy, NearOthers others) {
    constexpr DVec2 healing_place{16, 12};
    switch (badge.order) {
      case Order::follow:
        return beside(duty.leader);
      case Order::move:
      case Order::defend:
        return beside(duty.point);
      case Order::attack:
        return !enemy.id ? beside(duty.point) : (enemy.distance > 5 ? enemy.place : at);
      case Order::build:
        return goal_for_building();
      case Order::retreat:
        return Map::corner_of_block(duty.leader) + healing_place + (beside({}) / 4.0);
      case Order::recruit:
        return goal_for_recruiting(others);
      case Order::roam:
        return roaming_goal();
      case Order::stop:
        break;
    }
    return at;
  }

  std::optional<DVec2> waypoint_to(DVec2 goal) {
    constexpr std::uint64_t ticks_between_plans = 180;
    const bool is_stuck = !mind.path.empty() && distance(std::exchange(mind.last_place, at), at) < 0.05;
    mind.times_stuck = is_stuck ? mind.times_stuck + 1 : 0;
    if (distance(at, goal) < close_enough) {
      mind.path.clear();
    } else if (distance(goal, mind.goal) > close_enough || tick >= mind.planned_tick + ticks_between_plans) {
      mind.path = find_path(map, at, goal);
      mind.goal = goal;
      mind.planned_tick = tick;
    }
    // Paths know nothing of crates.
    if (mind.times_stuck % 4 == 3 && !mind.path.empty()) {
      const DVec2 aside = at + (2.5 * DVec2{random.direction2()});
      if (is_walkable(map, at, aside)) mind.path.emplace_back(aside);
    }
    while (!mind.path.empty() && distance(at, DVec2{mind.path.back()}) < close_enough) mind.path.pop_back();
    return mind.path.empty() ? std::nullopt : std::optional<DVec2>{mind.path.back()};
  }

  Intent think(NearOthers others) {
    const Order order = badge.order;
    const bool fights =
        order == Order::follow || order == Order::defend || order == Order::attack || order == Order::roam;
    const Sighting enemy =
        fights ? look_for(others, [&](Team its_team, const Badge&) { return its_team != team; }) : Sighting{};
    Intent intent{waypoint_to(goal_for(enemy, others))};
    if (!enemy.id) return intent;
    intent.target = enemy.place + random_offset(random, 0, 0.8);
    intent.trigger = random.chance(order == Order::roam ? 0.12 : 0.4);
    if (random.chance(0.005)) intent.presses = bit_of(enemy.distance < 5 ? Press::freeze : Press::rocket);
    return intent;
  }
};

void think(
    Query<Mind, Intent, const Position, const Team, const Status, const Badge, const Duty, Without<Avatar>>
        bodies,
    NearOthers others, const Map& map, const Time& time) {
  for (auto [body, mind, intent, position, team, status, badge, duty] : bodies) {
    Thinker thinker{body, mind, position.xy(), team, badge, duty, map, time.tick, body.random()};
    intent = status.is_dead ? Intent{} : thinker.think(others);
  }
}

/// The shared systems act on it in the next tick, just as on a player's input.
void obey(Query<Hands, const Intent, const Position, Without<Avatar>> bodies) {
  for (auto [body, hands, intent, position] : bodies) {
    const DVec2 way = intent.waypoint.value_or(position.xy()) - position.xy();
    hands = {{.trigger = intent.trigger, .presses = intent.presses}};
    if (length(way) > 0.2) hands.input.move_along(way);
    hands.input.aim_at(intent.target ? *intent.target - position.xy() : hands.input.move());
  }
}

}  // namespace

void add_minds(Game& game) {
  game.system<obey>();
  game.layer("ai", {.every = 6, .reach = eyesight, .workers = 1}).system<think>();
}

}  // namespace arena
