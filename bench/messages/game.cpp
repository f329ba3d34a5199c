#include <shardless/shardless.hpp>

#include "workload.hpp"

using namespace shardless;
using namespace workload;

namespace {

struct Greeting {
  std::uint32_t sender = 0;
  static void describe(auto& field) { field("sender", &Greeting::sender); }
};

struct Roster {
  std::vector<EntityId> ids;
  static void describe(auto& field) { field("ids", &Roster::ids); }
};

struct Target {
  EntityId id{};
  static void describe(auto& field) { field("id", &Target::id); }
};

void receive(Inbox<Greeting, Received> greetings) {
  for (auto [greeting, entity, received] : greetings) received.add(greeting->sender);
}

void walk(Query<Position, const Walker> walkers) {
  for (auto [entity, position, walker] : walkers) position += walker.step;
}

/// Apart from sending, so that the cache misses in the roster overlap and do not hide the engine's cost.
void choose_another(Query<const Walker, Target> walkers, const Roster& roster, const Time& time) {
  const std::size_t count = roster.ids.size();
  for (auto [entity, walker, target] : walkers) {
    const std::size_t other = Random{combine(time.tick, walker.number)}.below(count - 1);
    target.id = roster.ids[other + static_cast<std::size_t>(other >= walker.number)];
  }
}

void greet_another(Query<const Walker, const Target> walkers) {
  for (auto [entity, walker, target] : walkers) entity.send(target.id, Greeting{walker.number});
}

void greet_all_around(Query<const Position, const Walker> walkers, const Time& time) {
  for (auto [entity, position, walker] : walkers) {
    if (walker.sends_in(time.tick)) entity.send(Sphere{position, radius}, Greeting{walker.number});
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::uint32_t entities = 100'000;
  bool areas = false;

  Program program{"bench_messages", "Walking entities that each send one message a tick to a random other."};
  program.option("--entities", entities, "How many entities", {.min = 2, .max = 10'000'000});
  program.option("--areas", areas, "Let every tenth entity send to the area around it instead");
  program.on_finish([](const World& world, Result& result) {
    Summary summary;
    world.each<const Walker, const Received>(
        [&](EntityId, const Walker& walker, const Received& received) { summary.add(walker, received); });
    result.set("deliveries", summary.deliveries).set("checksum", summary.checksum);
  });

  return program.run(argc, argv, [&] {
    Game game{{.reach = radius}};
    game.global<Roster>().on_start([&](Start start, Roster& roster) {
      populate(entities, [&](Position position, Walker walker) {
        roster.ids.push_back(start.spawn(position, walker, Received{}, Target{}));
      });
    });
    game.component<Target>().system<receive>().system<walk>();
    return areas ? game.system<greet_all_around>() : game.system<choose_another>().system<greet_another>();
  });
}
