// Walks bodies at random among the arena's obstacles, and prints the map and then each tick as a line of
// JSON. A tick's line has the states at its end, and the inputs of the next. Usage: arena_recorder SEED TICKS

#include "movement.hpp"
#include "rules.hpp"

#include <shardless/world/world.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace arena {
namespace {

/// A body stays near it.
struct Haunt {
  DVec2 place{};
  static void describe(auto& field) { field("place", &Haunt::place); }
};

void populate(Start start) {
  const auto haunt = [&](DVec2 place) {
    for (int count = 0; count < 2; ++count)
      start.spawn(Position::at(place), Haunt{place}, Hands{}, Status{}, Dash{}, Arms{}, Team{}, Predicted{});
  };
  const auto obstruct = [&](DVec2 place, Vec2 half, Obstacle::Kind kind) {
    start.spawn(Position::at(place), Obstacle{.half = half, .kind = kind});
    haunt(place + 1.0);
  };
  obstruct({14, 5}, {2, 0.25}, Obstacle::Kind::door);
  obstruct({23, 12}, {0.25, 2}, Obstacle::Kind::door);
  obstruct({31, 21}, Vec2{0.75}, Obstacle::Kind::crate);
  for (const DVec2 place : {DVec2{1, 1}, DVec2{41, 17}, Map::platform_near({}, 0)}) haunt(place);
}

void play(Query<Hands, Status, const Position, const Haunt> bodies, const Map& map, const Time& time) {
  for (auto [body, hands, status, position, haunt] : bodies) {
    Random random = body.random();
    Command& command = hands.input;
    const DVec2 home = map.tile_at(haunt.place) == '~' ? Map::platform_near({}, time.tick) : haunt.place;
    if (random.chance(0.05)) {
      const DVec2 way = distance(home, position.xy()) > 3 ? home - position.xy() : DVec2{random.direction2()};
      command.move_along(random.chance(0.3) ? round(way) : way);
      command.aim_at(way);
      if (random.chance(0.1)) command = {};
      command.trigger = random.chance(0.3);
    }
    command.presses = random.chance(0.03) ? random.below<std::uint16_t>(bit_of(Press::summon)) : 0;
    if (random.chance(0.002)) status.frozen_until = time.tick + 30;
    if (random.chance(status.is_dead ? 0.03 : 0.002)) status.is_dead = !status.is_dead;
  }
}

void stir(Query<Position, Obstacle> obstacles, const Time& time) {
  constexpr std::array<glm::ivec2, 6> drifts{{{10, 0}, {}, {0, 7}, {}, {-10, -7}, {}}};
  for (auto [entity, position, obstacle] : obstacles) {
    if (obstacle.kind == Obstacle::Kind::door) {
      obstacle.is_solid = time.tick % 300 < 200;
      continue;
    }
    const glm::ivec2 drift = drifts.at(time.tick / 50 % drifts.size());
    position = Position::at(position.xy() + (DVec2{drift} * grain));
    obstacle.drift_x = static_cast<std::int8_t>(drift.x);
    obstacle.drift_y = static_cast<std::int8_t>(drift.y);
    // Seldom, so that it is as old as a client's copy can be.
    if (entity.random().chance(0.05)) obstacle.moved_tick = time.tick;
  }
}

std::string json(DVec2 point) { return fmt::format(R"({{"x":{},"y":{}}})", point.x, point.y); }
std::string json(Ability ability) {
  return fmt::format(R"({{"phase":{},"until":{}}})", static_cast<int>(ability.phase), ability.until);
}

std::string json(const Command& input) {
  return fmt::format(R"({{"move_x":{},"move_y":{},"aim_x":{},"aim_y":{},"trigger":{},"presses":{}}})",
                     input.move_x, input.move_y, input.aim_x, input.aim_y, input.trigger, input.presses);
}

void print_tick(const World& world) {
  std::vector<std::string> bodies;
  world.each<const Position, const Dash, const Arms, const Hands, const Status>([&](EntityId id,
                                                                                    const Position& position,
                                                                                    const Dash& dash,
                                                                                    const Arms& arms,
                                                                                    const Hands& hands,
                                                                                    const Status& status) {
    bodies.push_back(fmt::format(
        R"("{}":{{"input":{},"status":{{"frozen_until":{},"is_dead":{}}},"state":{{"Position":{},)"
        R"("Dash":{{"ability":{},"x":{},"y":{}}},"Arms":{{"rifle":{},"launcher":{},"freezer":{},"healer":{}}}}}}})",
        to_string(id), json(hands.input), status.frozen_until, status.is_dead, json(position.xy()),
        json(dash.ability), dash.x, dash.y, json(arms.rifle), json(arms.launcher), json(arms.freezer),
        json(arms.healer)));
  });
  std::vector<std::string> obstacles;
  world.each<const Position, const Obstacle>([&](EntityId, const Position& position, const Obstacle& box) {
    obstacles.push_back(fmt::format(
        R"({{"centre":{},"half":{},"moved_tick":{},"drift_x":{},"drift_y":{},"kind":{},"is_solid":{}}})",
        json(position.xy()), json(box.half), box.moved_tick, box.drift_x, box.drift_y,
        static_cast<int>(box.kind), box.is_solid));
  });
  fmt::print("{{\"tick\":{},\"bodies\":{{{}}},\"obstacles\":[{}]}}\n", world.tick(), fmt::join(bodies, ","),
             fmt::join(obstacles, ","));
}

}  // namespace
}  // namespace arena

int main(int argc, char** argv) {
  using namespace arena;
  if (argc != 3) return 2;
  const Map map{.blocks = 1};
  Game game = rules(map);
  game.on_start(populate).system<play>().system<stir>();
  // It makes shared systems see obstacles as clients do.
  serve(game, protocol(), {});
  World world{game, {.seed = std::stoull(argv[1]), .threads = 1}};
  fmt::print("{{\"blocks\":{},\"rows\":[\"{}\"]}}\n", map.blocks, fmt::join(Map::rows, "\",\""));
  for (const std::uint64_t ticks = std::stoull(argv[2]); world.tick() <= ticks; world.step())
    print_tick(world);
}
