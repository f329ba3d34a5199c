// A shooter with spaces, for the tests of clients and the inspector. Room n has n props, and the open world
// 100.

#include <shardless/shardless.hpp>
#include <shardless/shooter/shooter.hpp>

using namespace shardless;

namespace {

constexpr std::uint32_t room_count = 50;

struct Pad {
  float move = 0;
  static void describe(auto& field) { field("move", &Pad::move); }
};

/// The open world is room 0.
struct Prop {
  std::uint32_t room = 0;
  static void describe(auto& field) { field("room", &Prop::room); }
};

/// Moves the sender's avatar into a room, and one metre along y.
struct Go {
  std::uint32_t room = 0;
  static void describe(auto& field) { field("room", &Go::room); }
};

struct Rooms {
  std::vector<EntityId> ids{};
  static void describe(auto& field) { field("ids", &Rooms::ids); }
};

void open_rooms(Background worker, Rooms& rooms) {
  for (auto room = static_cast<std::uint32_t>(rooms.ids.size()); room <= room_count; ++room) {
    const EntityId space = rooms.ids.emplace_back(room == 0 ? EntityId{} : worker.spawn(Space{}));
    for (std::uint32_t prop = 0; prop < (room == 0 ? 100 : room); ++prop) {
      const std::uint32_t row = prop / 10;
      worker.spawn(Position{5.0 + (10 * (prop % 10)), 5.0 + (10 * row)}, Prop{room}, InSpace{space});
    }
  }
}

void admit(Mail<Unclaimed<Connected>> newcomers) {
  for (const auto newcomer : newcomers)
    newcomer.spawn(Position{50, 50}, Avatar{newcomer.sender().user}, Predicted{}, shooter::Controls<Pad>{});
}

void travel(Inbox<Go, Position> orders, const Rooms& rooms) {
  for (auto [order, avatar, position] : orders) {
    avatar.add(InSpace{rooms.ids.at(order->room)});
    position.y += 1;
  }
}

}  // namespace

int main(int argc, char** argv) {
  Game game = shooter::game<Pad>({.edges = Edges::clamp, .bounds = {.max = {100, 100}}, .reach = 8});
  game.component<Prop>(ComponentOptions{.ghosted = true}).global<Rooms>();
  game.background<open_rooms>().background<admit>().system<travel>();
  serve(game, shooter::protocol<Pad>().replicate<Prop>().from_clients<Go>(),
        {.interest = Interest{}.watch(where::sphere(200))});
  return run(game, argc, argv);
}
