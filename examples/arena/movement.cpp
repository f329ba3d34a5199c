#include "movement.hpp"

namespace arena {
namespace {

constexpr double walking_step = 6.0 / 60;
constexpr double dashing_step = 18.0 / 60;
constexpr Ability::Timing dash_timing{10, 90};
/// Arithmetic can leave a box that has stopped at an obstacle this far inside it.
constexpr double skin = 1e-9;

double cut_short(double step, int axis, const Rectangle& box, const Rectangle& obstacle) {
  const DVec2 offset = obstacle.centre - box.centre;
  const DVec2 gap = abs(offset) - (obstacle.half + box.half);
  if (gap[1 - axis] >= -skin || gap[axis] < -skin || offset[axis] * step <= 0) return step;
  const double room = std::max(gap[axis], 0.0);
  return std::clamp(step, -room, room);
}

DVec2 own_step(const Command& command, const Status& status, Dash& dash, std::uint64_t tick) {
  const bool can_act = status.can_act(tick);
  if (dash.ability.run(tick, dash_timing,
                       can_act && command.pressed(Press::dash) && command.move() != DVec2{})) {
    dash.x = command.move_x;
    dash.y = command.move_y;
  }
  const bool is_dashing = dash.ability.phase == Ability::Phase::active;
  const DVec2 way = is_dashing ? DVec2{dash.x, dash.y} : command.move();
  if (!can_act || way == DVec2{}) return {};
  return way * ((is_dashing ? dashing_step : walking_step) / length(way));
}

}  // namespace

Rectangle rectangle_of(const Obstacle& obstacle, DVec2 centre, std::uint64_t tick) {
  constexpr std::uint64_t longest_guess = 30;
  const auto ticks =
      static_cast<double>(std::min(tick - 1 - std::min(tick - 1, obstacle.moved_tick), longest_guess));
  return {centre + (DVec2{obstacle.drift_x, obstacle.drift_y} * (ticks * grain)), obstacle.half};
}

DVec2 slide(Rectangle box, DVec2 step, const Map& map, std::span<const Rectangle> obstacles) {
  for (int axis = 0; axis < 2; ++axis) {
    double along = step[axis];
    if (along == 0) continue;
    const DVec2 least = box.centre - box.half - std::abs(along);
    const DVec2 most = box.centre + box.half + std::abs(along);
    for (int y = Map::index_of(least.y); y <= Map::index_of(most.y); ++y) {
      for (int x = Map::index_of(least.x); x <= Map::index_of(most.x); ++x) {
        if (map.tile(x, y) == '#')
          along = cut_short(along, axis, box, {Map::centre_of(x, y), DVec2{Map::tile_side / 2}});
      }
    }
    for (const Rectangle& obstacle : obstacles) along = cut_short(along, axis, box, obstacle);
    box.centre[axis] += along;
  }
  return box.centre;
}

void walk(Query<Position, Dash, const Hands, const Status> bodies, Near<const Position, const Obstacle> near,
          const Map& map, const Time& time) {
  std::vector<Rectangle> obstacles;
  for (auto [body, position, dash, hands, status] : bodies) {
    const DVec2 at = position.xy();
    DVec2 step = own_step(hands.input, status, dash, time.tick);
    if (Map::is_on_platform(at, time.tick - 1))
      step += Map::platform_near(at, time.tick) - Map::platform_near(at, time.tick - 1);
    if (step == DVec2{}) continue;
    obstacles.clear();
    for (auto [id, offset, place, obstacle] : near.seen_by(body)) {
      if (obstacle.is_solid) obstacles.push_back(rectangle_of(obstacle, place.xy(), time.tick));
    }
    position = Position::at(slide({at, DVec2{body_half}}, step, map, obstacles));
  }
}

}  // namespace arena
