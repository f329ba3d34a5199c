#include "shooter/range.hpp"

namespace shardless::range {
namespace {

void run_about(Query<Position, Motion, const Controls<Stick>, const Frozen> runners,
               Near<const Magnet> magnets, const Time& time) {
  for (auto [runner, position, motion, controls, frozen] : runners) {
    const Vec2 wanted = time.tick < frozen.until ? Vec2{} : 6.1F * controls.input.move;
    motion.velocity += 0.3F * (wanted - motion.velocity);
    for (auto [id, offset, magnet] : magnets.within(runner, 3)) motion.velocity += magnet.pull * offset;
    motion.heading += 0.3F * controls.input.move.x;
    position += motion.velocity * (time.step * (1 + (0.1F * maths::sin(motion.heading))));
  }
}

void press(Query<Motion, const Position, const Controls<Stick>, const Frozen, const Avatar> players,
           const Hitscan& hitscan, const Time& time) {
  for (auto [player, motion, position, controls, frozen, avatar] : players) {
    const Stick& stick = controls.input;
    if (time.tick < frozen.until) continue;
    if ((stick.presses & throws) != 0)
      player.spawn(position, Bolt{0.05F * player.random().direction2()}, Predicted{}, Owner{avatar.user});
    if ((stick.presses & shoots) != 0)
      hitscan.shoot(player, {.from = position, .to = position + stick.aim, .lag = controls.lag, .damage = 1});
    if ((stick.presses & claps) != 0) show(player, Clap{++motion.claps});
  }
}

void fly_bolts(Query<Position, const Bolt> bolts) {
  for (auto [entity, position, bolt] : bolts) position += bolt.step;
}

/// At 8 m/s.
void go_round(Query<Position, const Orbit> movers, const Time& time) {
  for (auto [mover, position, orbit] : movers) {
    const double angle = 8 * time.seconds / orbit.radius;
    position = orbit.centre + (orbit.radius * DVec2{maths::cos(angle), maths::sin(angle)});
  }
}

void admit_to_range(Mail<Unclaimed<Connected>> newcomers) {
  for (const auto newcomer : newcomers) {
    newcomer.spawn(Position{-30.123, -30.456}, Avatar{newcomer.sender().user}, Predicted{}, Controls<Stick>{},
                   Motion{}, Frozen{}, HitPoints{}, HitShape::sphere(0.5));
  }
}

}  // namespace

Protocol protocol() {
  return shooter::protocol<Stick>()
      .replicate<Motion, Frozen, Bolt, Magnet, Orientation>()
      .to_clients<Effect<Clap>>();
}

Game rules(const WorldOptions& world) {
  Game game = shooter::game<Stick>(world);
  game.system<run_about>(Runs::shared).system<press>(Runs::shared).system<fly_bolts>(Runs::shared);
  return game;
}

Player::Player(Client& its_client, const Game& game, const PredictionOptions& options)
    : client(its_client), prediction(client, game, options) {
  prediction.on_correction([this](const Correction& correction) { corrections.push_back(correction); });
}

void Range::open(const Setup& setup) {
  players.clear();
  applied.clear();
  hits.clear();
  game = rules(setup.world);
  game.system<go_round>().background<admit_to_range>();
  game.system("note inputs",
              [this](Query<const Controls<Stick>, With<InputTiming>> avatars, const Time& time) {
                for (auto [avatar, controls] : avatars) applied[time.tick] = controls;
              });
  game.system("note hits", [this](Inbox<Hit> landed) {
    for (auto [hit, target] : landed) hits.push_back(*hit);
  });
  if (setup.extend) setup.extend(game);
  serve(game, protocol(), setup.gateway);
  RehearsalOptions options{.run = setup.run, .network = {setup.ping_ms / 2, setup.jitter_ms, setup.loss}};
  options.run.threads = 1;
  stage = std::make_unique<Rehearsal>(game, options);
}

Player& Range::join(std::uint64_t user, const PredictionOptions& options, const ClientSetup& setup) {
  Player& player = players.emplace_back(stage->connect({user}, setup), game, options);
  play(300);
  if (player.prediction.tick() == 0) throw std::runtime_error{"the client does not predict"};
  return player;
}

void Range::let_clients_run() {
  for (Player& player : players) {
    player.prediction.update([&] {
      const Stick stick = player.script ? player.script() : player.held;
      player.held.presses = 0;
      return stick;
    });
  }
}

void Range::play(std::uint64_t ticks) {
  for (; ticks > 0; --ticks) {
    let_clients_run();
    stage->step();
  }
}

void Range::mute(std::uint64_t ticks) {
  stage->set_filter([](const Rehearsal::Packet& packet) { return packet.is_to_client; });
  play(ticks);
  stage->set_filter({});
}

int Range::worker_at(const Position& position) const {
  for (const CellInfo& cell : world().cells()) {
    if (clamp(position.xy(), cell.bounds.min.xy(), cell.bounds.max.xy()) == position.xy()) return cell.worker;
  }
  return -1;
}

}  // namespace shardless::range
