// Players connect, get an avatar, and walk about a world of many cells.

#include "page.hpp"
#include "protocol.hpp"

#include <shardless/entt/store.hpp>
#include <shardless/shardless.hpp>

using namespace hello;

namespace {

constexpr double side = 200;
constexpr float speed = 5;

struct Players {
  std::uint32_t count = 0;
  static void describe(auto& field) { field("count", &Players::count); }
};

struct Arrival {
  UserId user{};
  std::uint32_t number = 0;
  static void describe(auto& field) {
    field("user", &Arrival::user);
    field("number", &Arrival::number);
  }
};

/// A new user has no avatar to claim the event, so it comes to the background worker.
void greet(Mail<Unclaimed<Connected>> newcomers, Players& players) {
  for (const auto newcomer : newcomers) {
    Random random = newcomer.random();
    const Position place{random.uniform(-10, 10), random.uniform(-10, 10)};
    newcomer.send(NearestCell{place}, Arrival{newcomer.sender().user, ++players.count});
  }
}

void steer(Inbox<Walk, Walk> orders) {
  for (auto [order, player, walk] : orders)
    walk.direction = order->direction / std::max(length(order->direction), 1.0F);
}

struct Plaza : CellHooks {
  static void tick(Cell& cell, Mail<Arrival> arrivals, const Time& time) {
    for (const auto arrival : arrivals) {
      arrival.spawn(arrival.sent_to<NearestCell>()->point, Avatar{arrival->user}, Walk{}, Rotation{},
                    Animation{}, Model{arrival->number % 2 == 1 ? "knight" : "wizard"});
    }

    auto players = registry_of(cell).view<Position, Rotation, Animation, const Walk>(entt::exclude<Ghost>);
    for (auto [handle, position, rotation, animation, walk] : players.each()) {
      position += walk.direction * speed * time.step;
      animation.clip = walk.direction == Vec2{} ? Animation::idle : Animation::walk;
      if (animation.clip == Animation::walk)
        rotation.radians = maths::atan2(walk.direction.y, walk.direction.x);
    }
  }
};

void chat(Inbox<Say, const Avatar> lines) {
  for (auto [line, player, avatar] : lines)
    player.send(viewers_of(player.id()), Say{line->text, player.id()});
}

void see_off(Inbox<Disconnected, const Avatar> departures) {
  for (auto [departure, player, avatar] : departures) player.despawn();
}

}  // namespace

int main(int argc, char** argv) {
  Game game{{.edges = Edges::clamp, .bounds = {{-side / 2, -side / 2}, {side / 2, side / 2}}}};
  use_entt<Rotation, Model, Animation, Walk>(game);
  game.system<steer>().hooks<Plaza>().system<chat>().system<see_off>();
  // A client walks before its avatar exists.
  game.message<Walk>({.needs_reader = false});
  game.global<Players>().background<greet>();
  serve(game, protocol(), {.interest = Interest{}.watch(where::sphere({60, 70}))});
  return Program{"hello"}.web_files(page).run(argc, argv, [&] { return game; });
}
