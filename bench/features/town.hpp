#pragma once

#include <shardless/shardless.hpp>

#include <cmath>

/// The world that each feature is added to: people who walk, most of them in towns of very different sizes.
namespace town {

using namespace shardless;

struct Walk {
  Vec2 velocity{};
  static void describe(auto& field) { field("velocity", &Walk::velocity); }
};

struct Person {
  std::uint32_t number = 0;
  std::uint8_t age = 0;
  std::int16_t health = 100;
  float wealth = 0;
  /// Anyone who was born earlier, wherever they live.
  EntityId acquaintance{};
  /// How often the feature has reached this person.
  std::uint32_t visits = 0;

  static void describe(auto& field) {
    field("number", &Person::number);
    field("age", &Person::age);
    field("health", &Person::health);
    field("wealth", &Person::wealth);
    field("acquaintance", &Person::acquaintance);
    field("visits", &Person::visits);
  }
};

using Spawn =
    std::function<EntityId(Start start, const Position& home, const Walk& walk, const Person& person)>;

inline EntityId spawn_walker(Start start, const Position& home, const Walk& walk, const Person& person) {
  return start.spawn(home, walk, person);
}

inline void settle(Start start, int people, double side, const Spawn& spawn) {
  Random random = start.random();
  const auto anywhere = [&] { return Position{random.uniform(0, side), random.uniform(0, side)}; };
  std::vector<Position> towns(1 + (people / 2000));
  std::ranges::generate(towns, anywhere);
  std::vector<EntityId> born;
  for (std::uint32_t number = 0; std::cmp_less(number, people); ++number) {
    Position home = anywhere();
    if (random.chance(0.7)) {
      const double rank = random.uniform();
      home = towns[static_cast<std::size_t>(rank * rank * static_cast<double>(towns.size()))];
      home += DVec2{random.normal(0, 100), 0};
      home += DVec2{0, random.normal(0, 100)};
    }
    const Vec2 heading = random.direction2();
    const Walk walk{heading * static_cast<float>(random.uniform(0, 6))};
    const Person person{.number = number,
                        .age = static_cast<std::uint8_t>(random.below(90)),
                        .health = static_cast<std::int16_t>(random.between(1, 100)),
                        .wealth = static_cast<float>(random.exponential(0.001)),
                        .acquaintance = born.empty() ? EntityId{} : born[random.below(born.size())]};
    born.push_back(spawn(start, home, walk, person));
  }
}

inline void walk(Query<Position, const Walk> walkers, const Time& time) {
  for (auto [walker, position, walk] : walkers) position += walk.velocity * time.step;
}

/// One person for each 100 m².
inline Game make_town(int people, const Spawn& spawn = spawn_walker, double attachment_reach = 0) {
  const double side = 10 * std::sqrt(std::max(people, 100));
  Game game{{.edges = Edges::wrap, .bounds = {.max = {side, side}}, .attachment_reach = attachment_reach}};
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of a function within a function
  game.component<Person>().on_start([=](Start start) { settle(start, people, side, spawn); });
  return game.system<walk>();
}

/// The town with one feature of the simulation in use. Throws `InputError` for an unknown name.
Game make_town_with(std::string_view feature, int people);

}  // namespace town
