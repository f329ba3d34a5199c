#include "game.hpp"

#include "protocol.hpp"

namespace game {
namespace {

constexpr double side = 100;
constexpr int coin_count = 150;
constexpr float speed = 8;

/// From a coin to the player who gets it.
struct Reward {};

Position anywhere(Random random) { return {random.uniform(0, side), random.uniform(0, side)}; }

void scatter(Start start) {
  for (int coin = 0; coin < coin_count; ++coin) start.spawn(anywhere(start.random()), Coin{});
}

/// A new user has no avatar to claim the event, so it comes to the background worker.
void welcome(Mail<Unclaimed<Connected>> newcomers) {
  for (const auto newcomer : newcomers)
    newcomer.spawn(Position{side / 2, side / 2}, Avatar{newcomer.sender().user}, Steer{}, Score{});
}

void steer(Inbox<Steer, Steer> orders) {
  // A client may send any numbers.
  for (auto [order, player, own] : orders)
    own.direction = order->direction / std::max(length(order->direction), 1.0F);
}

void walk(Query<Position, const Steer> players, const Time& time) {
  for (auto [player, position, own] : players) position += own.direction * speed * time.step;
}

/// The coin chooses, so two players never both get it, even if they are on different machines.
void give_away(Query<const Position, Coin> coins, Near<With<Score>> players) {
  for (auto [coin, position] : coins) {
    for (auto [player, offset] : players.within(coin, 1)) {
      coin.send(player, Reward{});
      coin.spawn(anywhere(coin.random()), Coin{});
      coin.despawn();
      break;
    }
  }
}

void collect(Inbox<Reward, Score> rewards) {
  for (auto [reward, player, score] : rewards) ++score.coins;
}

void see_off(Inbox<Disconnected, const Avatar> departures) {
  for (auto [departure, player, avatar] : departures) player.despawn();
}

}  // namespace

Game make_game() {
  Game game{{.edges = Edges::clamp, .bounds = {.max = {side, side}}, .reach = 2}};
  game.on_start(scatter).background<welcome>();
  game.system<steer>().system<walk>().system<give_away>().system<collect>().system<see_off>();
  serve(game, protocol(), {.interest = Interest{}.watch(where::sphere({40, 45}))});
  return game;
}

}  // namespace game
