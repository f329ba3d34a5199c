// Four everyday games through the public API; see `workload.hpp`.

#include <shardless/shardless.hpp>

#include "everyday/workload.hpp"
#include "support/main.hpp"

using namespace shardless;
using everyday::Bag;
using everyday::Kind;

namespace {

struct Heading {
  Vec2 value{};
  static void describe(auto& field) { field("value", &Heading::value); }
};

struct Mind {
  EntityId target{};
  std::int32_t items_seen = 0;

  static void describe(auto& field) {
    field("target", &Mind::target);
    field("items_seen", &Mind::items_seen);
  }
};

void bump(Query<Heading> walkers, Near<> near) {
  for (auto [walker, heading] : walkers) {
    const Vec2 towards = near.within(walker, 1).sum([](Vec2 offset) { return offset; });
    heading.value = normalize(heading.value - (0.1F * towards));
  }
}

void nearest(Query<Mind> walkers, Near<> near) {
  for (auto [walker, mind] : walkers) {
    if (const auto other = near.nearest(walker, everyday::reach)) mind.target = std::get<EntityId>(*other);
  }
}

void chase(Query<Heading, Mind> walkers, Near<> near) {
  for (auto [walker, heading, mind] : walkers) {
    if (const auto prey = near.find(walker, mind.target)) {
      heading.value = normalize(heading.value + (0.001F * std::get<Vec2>(*prey)));
    } else {
      for (auto [id, offset] : near.within(walker, 3)) mind.target = id;
    }
  }
}

void bags(Query<Mind> walkers, Near<const Bag> near) {
  for (auto [walker, mind] : walkers) {
    for (auto [id, offset, bag] : near.within(walker, 1))
      mind.items_seen += static_cast<std::int32_t>(bag.items.size());
  }
}

void walk(Query<Position, const Heading> walkers) {
  for (auto [walker, position, heading] : walkers) position += heading.value;
}

Game make_game(Kind kind, int count) {
  const double side = everyday::side_for(count);
  Game game{{.edges = Edges::wrap, .bounds = {.max = {side, side}}, .reach = everyday::reach}};
  if (kind == Kind::bump) game.system<bump>();
  if (kind == Kind::nearest) game.system<nearest>();
  if (kind == Kind::chase) game.system<chase>();
  if (kind == Kind::bags) game.system<bags>();
  return game.component<Mind>().system<walk>().on_start([=](Start start) {
    Random random = start.random();
    for (int made = 0; made < count; ++made) {
      const Position place{random.uniform(0, side), random.uniform(0, side)};
      const Heading heading{random.direction2()};
      kind == Kind::bags ? start.spawn(place, heading, Mind{}, Bag{}) : start.spawn(place, heading, Mind{});
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run_with_numbers(
      argc, argv, {"KIND", "ENTITIES", "TICKS"}, [](const std::vector<int>& numbers) {
        World world{make_game(static_cast<Kind>(numbers[0]), numbers[1]), {.threads = 1}};
        const double nanoseconds = everyday::time_ticks(numbers[1], numbers[2], [&] { world.step(); });
        everyday::Work work;
        world.each<const Mind>(
            [&](EntityId, const Mind& mind) { work.add(static_cast<bool>(mind.target), mind.items_seen); });
        work.print(nanoseconds);
      });
}
