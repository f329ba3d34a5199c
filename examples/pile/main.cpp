// Crates that fall into a pile in the middle of the world, where four cells meet. Bullet moves them.

#include <fmt/format.h>

#include <fstream>

#include "scene.hpp"

using namespace shardless;
using pile::Crate;

namespace {

/// Just more than a crate's diagonal.
constexpr double spacing = 1.8;

void drop(Start start, int crates) {
  int row = 1;
  while (row * row * row < 2 * crates) ++row;
  Random random = start.random();
  for (int number = 0; number < crates; ++number) {
    const glm::ivec3 slot{number % row, number / row % row, number / row / row};
    const DVec3 place = spacing * (DVec3{slot} - DVec3{(row - 1) / 2.0, (row - 1) / 2.0, -1});
    const Vec3 axis = random.direction3();
    start.spawn(Position::at(place), Orientation::around(axis, random.uniform(0, 3)), Crate{number});
  }
}

void summarise(const World& world, Result& result) {
  int asleep = 0;
  double top_speed = 0;
  double height = 0;
  world.each<const Position, const Crate>([&](EntityId, const Position& position, const Crate& crate) {
    asleep += crate.asleep ? 1 : 0;
    top_speed = std::max<double>(top_speed, length(crate.velocity));
    height = std::max(height, position.z);
  });
  result.set("asleep", asleep).set("top_speed", top_speed).set("height", height);
}

void write_poses(const std::string& path, const World& world) {
  std::ofstream file{path};
  file << "number,x,y,z,qx,qy,qz,qw\n";
  world.each<const Crate, const Position, const Orientation>(
      [&](EntityId, const Crate& crate, const Position& at, const Orientation& turn) {
        file << fmt::format("{},{:.7g},{:.7g},{:.7g},{},{},{},{}\n", crate.number, at.x, at.y, at.z,
                            turn.xyz.x, turn.xyz.y, turn.xyz.z, turn.w);
      });
  if (!file.flush()) throw Error{"cannot write " + path};
}

}  // namespace

int main(int argc, char** argv) {
  int crates = 1000;
  bool keep_whole = false;
  std::string poses;

  Program program{"pile",
                  "Crates that fall into a pile where four cells meet, with a Bullet scene in each cell."};
  program.option("--boxes", crates, "How many crates", {.min = 0, .max = 8000});
  program.option("--keep-whole", keep_whole, "Let no cell border run through the pile");
  program.output("--poses", poses, "Write each crate's last position and orientation as CSV", ".csv");
  program.on_finish([&](const World& world, Result& result) {
    summarise(world, result);
    if (!poses.empty()) write_poses(poses, world);
  });

  return program.run(argc, argv, [&] {
    constexpr double edge = pile::half_field - 1;
    // The reach is a diagonal, and what two crates can close in one tick.
    Game game{{.dimensions = 3,
               .split_height = false,
               .edges = Edges::clamp,
               .bounds = {{-edge, -edge}, {edge, edge}},
               .reach = 2.5,
               .tick_hz = 60}};
    game.on_start([&](Start start) { drop(start, crates); });
    if (keep_whole) game.keep_whole({{-30, -30}, {30, 30}});
    pile::add_physics(game);
    return game;
  });
}
