// The plainest work of an ECS, on one thread, beside EnTT with the same components.

#include <shardless/shardless.hpp>

#include <entt/entity/registry.hpp>

#include "support/main.hpp"
#include "support/timing.hpp"

using namespace shardless;
using bench::milliseconds;

namespace {

constexpr int rounds = 21;

struct Velocity {
  Vec3 value{};
  static void describe(auto& field) { field("value", &Velocity::value); }
};

struct Fuel {
  float litres = 0;
  static void describe(auto& field) { field("litres", &Fuel::litres); }
};

enum class Job : std::uint8_t { none, spawn, loop, each, add, remove, add_some, remove_some, despawn };

struct Field {
  double side;

  Position place(Random& random) const { return {random.uniform(0, side), random.uniform(0, side)}; }
};

/// Slow, so that few change their cell.
Velocity drift(Random& random) { return {Vec3{0.001F * random.direction2(), 0}}; }

/// One entity in `one_in`, at random, and others in each round.
struct Choice {
  std::uint64_t one_in = 1;
  std::uint64_t round = 0;

  bool has(std::uint64_t id) const { return combine(id, round) <= UINT64_MAX / one_in; }
};

/// A world in which each tick does one job.
class Engine {
 public:
  Engine(int count, Field field) : world_(make_game(count, field), {.threads = 1}) {}

  /// Of a whole tick.
  double time(Job job) {
    job_ = job;
    loop_ms = 0;
    return milliseconds([&] { world_.step(); });
  }
  const World& world() const { return world_; }
  int fuelled() const {
    int count = 0;
    world_.each<const Fuel>([&](EntityId, const Fuel&) { ++count; });
    return count;
  }

  /// The last tick's time within the systems that move.
  double loop_ms = 0;
  /// Which entities `add_some` and `remove_some` change.
  Choice choice;

 private:
  Game make_game(int count, Field field) {
    Game game{{.edges = Edges::clamp, .bounds = {.max = {field.side, field.side}}}};
    game.component<Fuel>();
    game.background("spawn", [this, count, field](Background worker) {
      Random random = worker.random();
      for (int made = 0; job_ == Job::spawn && made < count; ++made) {
        const Position place = field.place(random);
        worker.spawn(place, drift(random));
      }
    });
    game.system("move", [this](Query<Position, const Velocity> movers) {
      loop_ms += milliseconds([&] {
        if (job_ == Job::loop) {
          for (auto [mover, position, velocity] : movers) position += velocity.value;
        } else if (job_ == Job::each) {
          movers.each(
              [](Entity, Position& position, const Velocity& velocity) { position += velocity.value; });
        }
      });
    });
    return game.system("change", [this](Query<With<Velocity>> movers) {
      if (job_ == Job::add) movers.each([](Entity mover) { mover.add(Fuel{1}); });
      if (job_ == Job::remove) movers.each([](Entity mover) { mover.remove<Fuel>(); });
      if (job_ == Job::add_some || job_ == Job::remove_some) {
        movers.each([chosen = choice, adds = job_ == Job::add_some](Entity mover) {
          if (chosen.has(mover.id().value)) adds ? mover.add(Fuel{1}) : mover.remove<Fuel>();
        });
      }
      if (job_ == Job::despawn) movers.each([](Entity mover) { mover.despawn(); });
    });
  }

  Job job_ = Job::none;
  World world_;
};

void measure(int count) {
  const Field field{std::sqrt(2.0 * count)};
  Engine engine{count, field};
  entt::registry registry;
  const auto group = registry.group<Position, Velocity>();
  std::vector<entt::entity> entities(count);
  const auto print = [](const char* name, double own, double baseline) {
    fmt::print(R"("{}": {{"engine_ms": {}, "entt_ms": {}}}, )", name, own, baseline);
  };

  fmt::print("{{");
  // The cells split in the ticks after it.
  double spawn_ms = engine.time(Job::spawn);
  for (int tick = 0; tick < 5; ++tick) spawn_ms += engine.time(Job::none);
  spawn_ms -= 5 * engine.time(Job::none);
  print("spawn", spawn_ms, milliseconds([&] {
          Random random{1};
          for (entt::entity& entity : entities) {
            registry.emplace<Position>(entity = registry.create(), field.place(random));
            registry.emplace<Velocity>(entity, drift(random));
          }
        }));
  if (std::cmp_not_equal(engine.world().size(), count)) throw Error("not all have been spawned");

  for (const auto& [name, job] : {std::pair{"loop", Job::loop}, {"each", Job::each}}) {
    const EntityId sample = engine.world().entities().front();
    const auto before = engine.world().get<Position>(sample);
    std::vector<double> ticks;
    std::vector<double> loops;
    std::vector<double> baselines;
    for (int round = 0; round < rounds; ++round) {
      ticks.push_back(engine.time(job));
      loops.push_back(engine.loop_ms);
      baselines.push_back(milliseconds([&] {
        group.each([](Position& position, const Velocity& velocity) { position += velocity.value; });
      }));
    }
    if (engine.world().get<Position>(sample) == before) throw Error("the query has not moved all");
    print(name, bench::quantile(loops, 0.5), bench::quantile(baselines, 0.5));
    if (job == Job::each) print("tick", bench::quantile(ticks, 0.5), bench::quantile(baselines, 0.5));
  }

  const auto for_all = [&](const auto& change) {
    return milliseconds([&] { std::ranges::for_each(entities, change); });
  };
  print("add", engine.time(Job::add),
        for_all([&](entt::entity entity) { registry.emplace<Fuel>(entity, 1.0F); }));
  if (engine.fuelled() != count) throw Error("not all have got the component");
  print("remove", engine.time(Job::remove),
        for_all([&](entt::entity entity) { registry.erase<Fuel>(entity); }));
  if (engine.fuelled() != 0) throw Error("not all have lost the component");
  for (const auto& [name, one_in] : {std::pair{"few", 100U}, {"half", 2U}, {"all", 1U}}) {
    std::vector<double> pairs;
    std::vector<double> baselines;
    for (std::uint64_t round = 0; round < rounds; ++round) {
      const Choice choice = engine.choice = {one_in, round};
      const double add_ms = engine.time(Job::add_some);
      pairs.push_back(add_ms + engine.time(Job::remove_some));
      const double baseline_add_ms = for_all([&](entt::entity entity) {
        if (choice.has(entt::to_integral(entity))) registry.emplace<Fuel>(entity, 1.0F);
      });
      baselines.push_back(baseline_add_ms + for_all([&](entt::entity entity) {
                            if (choice.has(entt::to_integral(entity))) registry.erase<Fuel>(entity);
                          }));
    }
    print(name, bench::quantile(pairs, 0.5), bench::quantile(baselines, 0.5));
  }
  print("despawn", engine.time(Job::despawn),
        for_all([&](entt::entity entity) { registry.destroy(entity); }));
  fmt::print(R"("left": {}}})", engine.world().size() + group.size());
}

}  // namespace

int main(int argc, char** argv) {
  return bench::run_with_numbers(argc, argv, {"ENTITIES"},
                                 [](const std::vector<int>& numbers) { measure(numbers[0]); });
}
