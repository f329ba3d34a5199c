// A chain reaction in a cloud of mines: each blast throws back those around it and lights their fuses.

#include <shardless/entt/store.hpp>
#include <shardless/shardless.hpp>

using namespace shardless;

namespace {

constexpr double blast_radius = 8;

struct Mine {
  Vec3 velocity{};
  static void describe(auto& field) { field("velocity", &Mine::velocity); }
};

struct Fuse {
  int ticks = 0;
  static void describe(auto& field) { field("ticks", &Fuse::ticks); }
};

struct Blast {};

void feel(Inbox<Blast, Mine, const Position, Optional<const Fuse>> blasts) {
  for (auto [blast, entity, mine, position, fuse] : blasts) {
    const Vec3 away{position.xyz() - blast.sent_to<Sphere>().value_or(Sphere{}).centre.xyz()};
    mine.velocity += away / (1 + dot(away, away));
    if (fuse == nullptr) entity.add(Fuse{1 + entity.random().below(5)});
  }
}

void drift_and_burn(Cell& cell, entt::registry& registry) {
  for (auto [handle, position, mine] : registry.view<Position, const Mine>(entt::exclude<Ghost>).each())
    position += mine.velocity;
  for (auto [handle, id, position, fuse] :
       registry.view<const EntityId, const Position, Fuse>(entt::exclude<Ghost>).each()) {
    if (--fuse.ticks > 0) continue;
    // The mine sends it, not the cell, so the blasts arrive in one order on every layout.
    if (const auto mine = cell.entity(id)) mine->send(Sphere{position, blast_radius}, Blast{});
    registry.destroy(handle);
  }
}

void lay_mines(Start start, int mines, double side) {
  Random random = start.random();
  for (int mine = 0; mine < mines; ++mine)
    start.spawn(Position{random.uniform(0, side), random.uniform(0, side), random.uniform(0, side)}, Mine{});
  start.send(Sphere{{side / 2, side / 2, side / 2}, blast_radius}, Blast{});
}

}  // namespace

int main(int argc, char** argv) {
  int mines = 50'000;
  double side = 200;

  Program program{"shockwave", "A chain reaction in a cloud of mines."};
  program.option("--mines", mines, "How many mines", {.min = 0, .max = 1'000'000});
  program.option("--side", side, "The side of the cube that they start in", {.min = 1, .max = 1e6});
  program.on_finish([&](const World& world, Result& result) {
    result.set("exploded", static_cast<std::size_t>(mines) - world.size());
  });

  return program.run(argc, argv, [&] {
    // No mine looks at another, so the reach can be small.
    Game game{{.dimensions = 3, .reach = 1}};
    use_entt<Mine, Fuse>(game).on_start([&](Start start) { lay_mines(start, mines, side); });
    game.message<Blast>({.needs_reader = false});
    game.system<feel>().system<drift_and_burn>();
    return game;
  });
}
