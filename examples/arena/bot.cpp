#include "bot.hpp"

#include "rules.hpp"
#include "weapons.hpp"

namespace arena {

void Robot::update() {
  if (prediction_) return prediction_->update([this] { return decide(); });
  client_->update();
  if (const auto map = map_of(*client_)) prediction_.emplace(*client_, rules(map_ = *map));
}

EntityId Robot::nearest_enemy(DVec2 at, Team team) const {
  EntityId nearest;
  double least = rifle_range - 2;
  for (const RemoteEntity& entity : client_->entities()) {
    if (!entity.has<Status>() || entity.get<Team>() == team || entity.get<Status>()->is_dead) continue;
    const DVec2 place = entity.smooth<Position>()->xy();
    if (distance(at, place) >= least || map_.cut_at_wall(at, place) != place) continue;
    nearest = entity.id();
    least = distance(at, place);
  }
  return nearest;
}

Command Robot::decide() {
  const auto position = prediction_->get<Position>(client_->avatar());
  if (!position) return {};
  const DVec2 at = position->xy();
  const char ahead = map_.tile_at(at + (1.5 * heading_));
  if (ahead == '#' || ahead == '~' || random_.chance(0.01)) heading_ = random_.direction2();
  if (random_.chance(0.05))
    enemy_ = nearest_enemy(at, prediction_->get<Team>(client_->avatar()).value_or(Team{}));

  Command command;
  command.move_along(heading_);
  const std::optional<Position> enemy = prediction_->shown_at(enemy_);
  command.aim_at(enemy ? enemy->xy() - at : heading_);
  command.trigger = enemy.has_value();
  if (random_.chance(0.002)) command.presses |= bit_of(Press::dash);
  if (enemy && random_.chance(0.002)) command.presses |= bit_of(Press::rocket);
  return command;
}

}  // namespace arena
