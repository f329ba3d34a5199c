// Walkers in square rooms, one room to a space and one walker to 2 m². Each steers away from those within 2 m
// and notes the nearest. One in fifty shouts to a disc in each tick.

#include <shardless/shardless.hpp>

#include "everyday/workload.hpp"
#include "support/main.hpp"

using namespace shardless;

namespace {

struct Walker {
  Vec2 heading{};
  EntityId nearest{};
  std::int32_t heard = 0;

  static void describe(auto& field) {
    field("heading", &Walker::heading);
    field("nearest", &Walker::nearest);
    field("heard", &Walker::heard);
  }
};

struct Shout {};

void look(Query<Walker> walkers, Near<> near) {
  for (auto [entity, walker] : walkers) {
    const Vec2 crowding = near.within(entity, 2).sum([](Vec2 offset) { return offset; });
    walker.heading = normalize(walker.heading - (0.02F * crowding));
    if (const auto other = near.nearest(entity, 16)) walker.nearest = std::get<EntityId>(*other);
  }
}

void listen(Inbox<Shout, Walker> shouts) {
  for (auto [shout, entity, walker] : shouts) ++walker.heard;
}

float inwards(double place, double side, float heading) {
  if (place < 0) return std::abs(heading);
  return place > side ? -std::abs(heading) : heading;
}

Game make_rooms(int spaces, int in_each) {
  const double side = std::sqrt(2.0 * in_each);
  Game game;
  game.system<look>().system<listen>().system(
      "walk", [side](Query<Position, Walker> walkers, const Time& time) {
        for (auto [entity, position, walker] : walkers) {
          position += walker.heading * 0.25F;
          walker.heading = {inwards(position.x, side, walker.heading.x),
                            inwards(position.y, side, walker.heading.y)};
          if ((entity.id().value + time.tick) % 50 == 0) entity.send(Sphere{position, 2}, Shout{});
        }
      });
  return game.on_start([=](Start start) {
    Random random = start.random();
    for (int space = 0; space < std::max(spaces, 1); ++space) {
      const InSpace room{spaces != 0 ? start.spawn(Space{}) : EntityId{}};
      for (int made = 0; made < in_each; ++made) {
        const Position place{random.uniform(0, side), random.uniform(0, side)};
        const Walker walker{random.direction2()};
        spaces != 0 ? start.spawn(place, walker, room) : start.spawn(place, walker);
      }
    }
  });
}

}  // namespace

int main(int argc, char** argv) {
  // No spaces stands for the open world.
  return bench::run_with_numbers(
      argc, argv, {"SPACES", "IN_EACH", "TICKS"}, [](const std::vector<int>& numbers) {
        World world{make_rooms(numbers[0], numbers[1]), {.threads = 1}};
        const double nanoseconds =
            everyday::time_ticks(std::max(numbers[0], 1) * numbers[1], numbers[2], [&] { world.step(); });
        everyday::Work work;
        world.each<const Walker>([&](EntityId, const Walker& walker) { work.add(false, walker.heard); });
        work.print(nanoseconds);
      });
}
