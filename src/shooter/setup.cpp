#include <shardless/shooter/shooter.hpp>

#include "shooter/systems.hpp"
#include "sim/system_run.hpp"

#include <fmt/core.h>

namespace shardless::detail {

using namespace shooter;

std::uint64_t running_tick() { return Task::current().run.cell().environment.tick(); }

InputTiming fresh_timing() { return {.seed = Task::current().run.cell().environment.shared_seed}; }

Game shooter_game(WorldOptions world, const ShooterOptions& options) {
  if (world.tick_hz != WorldOptions{}.tick_hz && world.tick_hz != options.tick_hz) {
    throw UsageError(
        fmt::format("WorldOptions::tick_hz is {}, but a shooter runs at ShooterOptions::tick_hz, which is {}",
                    world.tick_hz, options.tick_hz));
  }
  world.tick_hz = options.tick_hz;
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
