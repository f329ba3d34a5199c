// One long chain of attached entities, each of which is despawned with its parent.

#include <shardless/shardless.hpp>

#include "support/main.hpp"
#include "support/timing.hpp"

using namespace shardless;

namespace {

struct Root {};

/// The time of the tick in which the whole chain goes. If that is the first, its root never existed.
double time_loss(int links, std::uint64_t last_tick) {
  Game game{{.edges = Edges::clamp, .bounds = {.max = {1000, 1000}}, .attachment_reach = 1}};
  game.background("build", [=](Background worker, const Time& time) {
    if (time.tick != 1) return;
    EntityId parent = last_tick == 1 ? EntityId{} : worker.spawn(Position{500, 500}, Root{});
    for (int made = 0; made < links; ++made)
      parent = worker.spawn(Attached{.parent = parent, .without_parent = WithoutParent::despawn});
  });
  game.system("cut", [=](Query<With<Root>> roots, const Time& time) {
    if (time.tick == last_tick) roots.each([](Entity root) { root.despawn(); });
  });
  World world{game, {.threads = 1}};
  world.step(last_tick - 1);
  if (last_tick > 1 && std::cmp_not_equal(world.size(), links + 1)) throw Error("the chain is not whole");
  const double ms = bench::milliseconds([&] { world.step(); });
  if (world.size() != 0) throw Error("not all of the chain has gone");
  return ms;
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run_with_numbers(argc, argv, {"LINKS"}, [](const std::vector<int>& numbers) {
    fmt::print(R"({{"despawned_ms": {}, "missing_ms": {}}})", time_loss(numbers[0], 10),
               time_loss(numbers[0], 1));
  });
}
