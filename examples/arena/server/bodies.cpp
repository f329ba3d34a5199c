// Harm, healing, death and the scores.

#include "server/body.hpp"

namespace arena {
namespace {

/// As long as the kill-cam.
constexpr std::uint64_t ticks_dead = 180;

struct Revival {};
struct Kill {
  Team by{};
  static void describe(auto& field) { field("by", &Kill::by); }
};

Topic scores_topic() { return Topic{"scores"}; }

void populate(Start start, const Map& map, const Match& match) {
  start.spawn(Scores{}, Layout{map.blocks, {Map::rows.begin(), Map::rows.end()}}, AlwaysRelevant{},
              Subscriptions{{scores_topic()}});
  for (std::uint32_t index = 0; index < match.free_ai; ++index)
    spawn_body(start, random_place(map, start.random()), Team{static_cast<std::uint8_t>(index % 2)}, {});
}

void turn_heads(Query<Look, const Hands, Optional<Orientation>> bodies) {
  for (auto [body, look, hands, orientation] : bodies) {
    const DVec2 aim = hands.input.aim();
    if (aim == DVec2{}) continue;
    look.radians = static_cast<float>(maths::atan2(aim.y, aim.x));
    // A player's view cone goes by it.
    if (orientation != nullptr) *orientation = Orientation::heading(look.radians);
  }
}

void feel_pulses(Inbox<Pulse, Status, const Team> pulses, Events<HealthChange> changes, const Time& time) {
  for (auto [pulse, body, status, team] : pulses) {
    const bool is_friendly = pulse->team == team;
    if (pulse->kind == Pulse::Kind::heal && is_friendly) changes.push(body, {35, pulse->by});
    if (pulse->kind == Pulse::Kind::blast && !is_friendly) changes.push(body, {-45, pulse->by});
    if (pulse->kind == Pulse::Kind::freeze && !is_friendly) status.frozen_until = time.tick + 90;
  }
}

void feel_ground(Query<const Position, const HitPoints> bodies, Events<HealthChange> changes, const Map& map,
                 const Time& time) {
  if (time.tick % 15 != 0) return;
  for (auto [body, position, points] : bodies) {
    const char ground = map.tile_at(position.xy());
    if (ground == '+') changes.push(body, {5});
    if (ground == '~' && !Map::is_on_platform(position.xy(), time.tick)) changes.push(body, {-8});
  }
}

void strike_with_rockets(Query<Rocket, const Team> rockets, NearBodies bodies,
                         Near<const Position, const Obstacle> obstacles, const Time& time) {
  for (auto [entity, rocket, own_team] : rockets) {
    bool has_struck = false;
    for (auto [id, offset, team, status, hands] : bodies.within(entity, 2 * body_radius))
      has_struck = has_struck || (team != own_team && !status.is_dead);
    for (auto [id, offset, place, obstacle] : obstacles.seen_by(entity))
      has_struck = has_struck || (obstacle.is_solid && min(abs(offset), obstacle.half) == abs(offset));
    if (has_struck) rocket.until = time.tick;
  }
}

void die(Inbox<Died, Status, HitShape, const Team> deaths) {
  for (auto [death, body, status, shape, team] : deaths) {
    status = {.is_dead = true, .killer = death->killer};
    shape.groups = 0;
    if (death->killer) body.send(scores_topic(), Kill{team.other()});
    body.send_after(ticks_dead, body.id(), Revival{});
  }
}

void revive(Inbox<Revival, Position, Status, HitPoints, Teleports, Badge, const Team, const Duty> revivals,
            const Map& map) {
  for (auto [revival, body, position, status, points, teleports, badge, team, duty] : revivals) {
    if (duty.is_summoned && !badge.is_player) body.despawn();
    if (!badge.is_player) set_free(body, badge);
    position = random_place(map, body.random());
    ++teleports.count;
    status = {};
    points = {};
    body.add(shape_of_body(team));
  }
}

void keep_scores(Inbox<Kill, Scores> kills) {
  for (auto [kill, board, scores] : kills) ++scores.kills.at(kill->by.id & 1U);
}

}  // namespace

Position random_place(const Map& map, Random random) {
  while (true) {
    const DVec2 point{random.uniform(0, map.side()), random.uniform(0, map.side())};
    const DVec2 centre = Map::centre_of(Map::index_of(point.x), Map::index_of(point.y));
    if (map.tile_at(centre) == '.') return Position::at(centre);
  }
}

void change_team(const Entity& body, const Status& status, Team team) {
  body.add(team);
  if (!status.is_dead) body.add(shape_of_body(team));
}

void set_free(const Entity& body, Badge& badge) {
  badge = {};
  body.add(Subscriptions{});
}

void add_bodies(Game& game) {
  game.on_start(populate).system<turn_heads>().system<feel_pulses>().system<feel_ground>();
  game.message<Revival>({.needs_reader = false});
  game.system<strike_with_rockets>().system<die>().system<revive>().system<keep_scores>();
}

}  // namespace arena
