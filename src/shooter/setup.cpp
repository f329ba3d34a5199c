#include <shardless/shooter/shooter.hpp>

#include "cell/systems/system_run.hpp"
#include "shooter/systems.hpp"

namespace shardless::detail {

using namespace shooter;

std::uint64_t running_tick() { return Task::current().run.cell().environment.tick(); }

InputTiming fresh_timing() { return {.seed = Task::current().run.cell().environment.shared_seed}; }

Game shooter_game(WorldOptions world, const ShooterOptions& options) {
  if (world.tick_hz == 0) world.tick_hz = 60;
  Game game{world};
  game.component<Predicted>().component<Owner>().component<Teleports>();
  add_hitscan(game, options.hitscan);
  add_hit_points(game);
  return game;
}

Protocol shooter_protocol(const ProtocolOptions& options) {
  return Protocol{options}
      .replicate<Predicted, InputTiming>(owner_only)
      .replicate<HitShape, HitPoints>()
      .to_clients<Effect<Hit>>(Reliability::reliable);
}

}  // namespace shardless::detail
