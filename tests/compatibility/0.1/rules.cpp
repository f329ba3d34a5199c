#include "rules.hpp"

namespace ferry {
namespace {

using shooter::Controls;

struct Drift {
  std::uint32_t ticks_left = 0;
  Vec2 step{};

  static void describe(auto& field) {
    field("ticks_left", &Drift::ticks_left);
    field("step", &Drift::step);
  }
};

struct Wave {};
struct Sink {};
struct Unlock {};

void load(Start start, double spacing) {
  for (int number = 0; number < crate_count; ++number) {
    start.spawn(Position{spacing * number, 5}, Orientation::heading(number), Drift{},
                Crate{.label = "crate " + std::to_string(number),
                      .tilt = static_cast<std::int8_t>(-number),
                      .serial = UINT64_MAX - number,
                      .parcels = {{1.5F, static_cast<std::int16_t>(-number)}, {2.5F}},
                      .size = {0.1, 0.2}});
  }
}

void board(Mail<Unclaimed<Connected>> newcomers, Visits& visits) {
  for (const auto newcomer : newcomers) {
    newcomer.spawn(Position{}, Avatar{newcomer.sender().user}, Predicted{}, Controls<Stick>{},
                   Interest{}.watch(where::sphere(500) && where::has<Crate>()));
    ++visits.count;
  }
}

void walk(Query<Position, const Controls<Stick>> players) {
  for (auto [player, position, controls] : players)
    position += 0.25F * clamp(controls.input.move, -1.0F, 1.0F);
}

void shove(Inbox<Shove, Position> shoves) {
  for (auto [message, player, position] : shoves) {
    position.y -= 3;
    player.send(Sphere{position, 500}, Wave{});
    if (message->sunk) player.send(message->sunk, Sink{});
  }
}

void rock(Inbox<Wave, Drift> waves, Inbox<Sink> sinkings, Near<With<Crate>> near) {
  for (auto [wave, crate, drift] : waves) {
    const Vec2 crowding = near.within(crate, 3).sum([](Vec2 offset) { return offset; });
    drift = {30, (0.1F * crate.random().direction2()) - (0.01F * crowding)};
    crate.send_after(ticks_to_open, crate.id(), Unlock{});
  }
  for (auto [sinking, crate] : sinkings) crate.despawn();
}

void float_along(Query<Position, Drift> crates) {
  for (auto [crate, position, drift] : crates) {
    if (drift.ticks_left == 0) continue;
    position += drift.step;
    --drift.ticks_left;
  }
}

void unlock(Inbox<Unlock, Crate> timers) {
  for (auto [timer, entity, crate] : timers) crate.is_open = true;
}

void echo(Inbox<Note, const Avatar> notes) {
  for (auto [note, player, avatar] : notes) {
    if (note->number != 0 && !note.reply(*note)) player.send(client_of(avatar.user), *note);
  }
}

void see_off(Inbox<Disconnected, const Avatar> departures) {
  for (auto [departure, player, avatar] : departures) player.despawn();
}

}  // namespace

Protocol protocol() {
  return shooter::protocol<Stick>({.position_step = 0.03125})
      .replicate<Crate, Orientation>()
      .from_clients<Note>({.max_bytes = 1000})
      .from_clients<Shove>()
      .to_clients<Note>();
}

Game make_game(double spacing) {
  Game game = shooter::game<Stick>({.reach = 4});
  game.global<Visits>().on_start([spacing](Start start) { load(start, spacing); }).background<board>();
  game.system<walk>(Runs::shared).system<shove>().system<rock>().system<float_along>();
  game.system<unlock>().system<echo>().system<see_off>();
  serve(game, protocol(), {.interest = Interest{}.watch(where::self())});
  return game;
}

}  // namespace ferry
