#include "weapons.hpp"

namespace arena {
namespace {

constexpr Ability::Timing rifle_timing{1, 9};
constexpr Ability::Timing launcher_timing{1, 59};
constexpr Ability::Timing pulse_timing{1, 359};
constexpr std::int32_t rifle_damage = 15;
constexpr double rocket_step = 15.0 / 60;
constexpr std::uint64_t rocket_ticks = 90;

void emit(const Entity& source, const Pulse& pulse) {
  source.send(Sphere{Position::at(DVec2{pulse.centre}), pulse.radius}, pulse);
  show(source, pulse);
}

}  // namespace

Shot rifle_shot(const Position& from, DVec2 aim, Team team, const Map& map) {
  return {.from = from,
          .to = Position::at(map.cut_at_wall(from.xy(), from.xy() + (aim * (rifle_range / length(aim))))),
          .groups = team.other().group() | scenery_group,
          .damage = rifle_damage};
}

void use_arms(
    Query<Arms, const Position, const Hands, const Status, const Team, Optional<const Avatar>> bodies,
    const Hitscan& hitscan, const Map& map, const Time& time) {
  for (auto [body, arms, position, hands, status, team, avatar] : bodies) {
    const Command& command = hands.input;
    const bool can_act = status.can_act(time.tick);
    const bool can_aim = can_act && command.aim() != DVec2{};
    if (arms.rifle.run(time.tick, rifle_timing, can_aim && command.trigger)) {
      Shot shot = rifle_shot(position, command.aim(), team, map);
      shot.lag = hands.lag;
      hitscan.shoot(body, shot);
      show(body, Streak{shot.from.xy(), shot.to.xy()});
    }
    if (arms.launcher.run(time.tick, launcher_timing, can_aim && command.pressed(Press::rocket))) {
      const Rocket rocket{command.aim() * (rocket_step / length(command.aim())), time.tick + rocket_ticks,
                          body.id()};
      avatar != nullptr ? body.spawn(position, rocket, team, Predicted{}, Owner{avatar->user})
                        : body.spawn(position, rocket, team);
    }
    if (arms.freezer.run(time.tick, pulse_timing, can_act && command.pressed(Press::freeze)))
      emit(body, {Pulse::Kind::freeze, position.xy(), 6, team, body.id()});
    if (arms.healer.run(time.tick, pulse_timing, can_act && command.pressed(Press::heal)))
      emit(body, {Pulse::Kind::heal, position.xy(), 6, team, body.id()});
  }
}

void fly_rockets(Query<Position, const Rocket, const Team> rockets, const Map& map, const Time& time) {
  for (auto [entity, position, rocket, team] : rockets) {
    if (time.tick < rocket.until && map.tile_at((position + rocket.step).xy()) != '#') {
      position += rocket.step;
      continue;
    }
    emit(entity, {Pulse::Kind::blast, position.xy(), 3, team, rocket.by});
    entity.despawn();
  }
}

}  // namespace arena
