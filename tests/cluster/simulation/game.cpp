#include "cluster/simulation/game.hpp"

#include <shardless/shardless.hpp>

namespace shardless::simulation {
namespace {

constexpr double side = 128;

struct Walker {
  /// Depends on all that it has been sent, and on the order.
  std::uint64_t memory = 0;
  bool has_heir = false;
  bool is_new = true;

  static void describe(auto& field) {
    field("memory", &Walker::memory);
    field("has_heir", &Walker::has_heir);
    field("is_new", &Walker::is_new);
  }
};

struct Heading {
  Vec2 step{};
  static void describe(auto& field) { field("step", &Heading::step); }
};

struct Gift {
  std::uint64_t value = 0;
  static void describe(auto& field) { field("value", &Gift::value); }
};

struct Terrain {
  int speed = 1;
  static void describe(auto& field) { field("speed", &Terrain::speed); }
};

struct Lore {
  std::uint64_t value = 0;
  static void describe(auto& field) { field("value", &Lore::value); }
};

struct Expiry {};
struct Extra {};

Position anywhere(Random& random) { return Position{random.uniform(0, side), random.uniform(0, side)}; }

void walk(Query<Position, const Heading> all, const Terrain& terrain) {
  for (auto [entity, position, heading] : all) position += heading.step * static_cast<float>(terrain.speed);
}

void meet(Query<Walker, const Position> all, Near<With<Walker>> near, Tally<Walker> memories,
          const Lore& lore) {
  for (auto [entity, walker, position] : all) {
    Random random = entity.random();
    if (std::exchange(walker.is_new, false)) entity.send_after(5 + random.below(30U), entity.id(), Expiry{});
    for (auto [other, offset] : near.within(entity, 8)) entity.send(other, Gift{walker.memory});
    if (random.chance(0.05)) entity.send(Sphere{position, 30}, Gift{lore.value});
    memories.add(static_cast<double>(walker.memory % 1000));
  }
}

void expire(Inbox<Expiry, const Walker, const Position> expiries) {
  for (auto [expiry, entity, walker, position] : expiries) {
    if (walker.has_heir) entity.spawn(position, Walker{walker.memory, true}, Heading{});
    entity.despawn();
  }
}

void think(Query<Heading, const Position> all, Near<With<Walker>> near) {
  for (auto [entity, heading, position] : all) {
    Random random = entity.random();
    heading.step = 4.0F * random.direction2();
    for (auto [other, offset] : near.within(entity, 8)) entity.send_after(2, other, Gift{random.bits()});
    if (random.chance(0.02)) entity.spawn(position, Walker{}, Heading{});
  }
}

void remember(Totals<Walker> memories, Lore& lore) {
  lore.value = combine(lore.value, static_cast<std::uint64_t>(memories.all().sum));
}

}  // namespace

Game make_game(std::function<void(const Visit&)> on_visit, const Variant& variant, int walkers) {
  const auto count = [&](std::size_t layer) {
    return [on_visit, layer](Query<const Heading> all, const Time& time) {
      Visit visit{layer, time.tick, {}};
      for (auto [entity, heading] : all) visit.entities.push_back(entity.id());
      if (!visit.entities.empty()) on_visit(visit);
    };
  };
  Game game{{.edges = Edges::wrap, .bounds = {.max = {side, side}}, .reach = 8}};
  game.on_start([walkers](Start start) {
    Random random = start.random();
    for (int left = walkers; left > 0; --left)
      start.spawn(anywhere(random), Walker{.has_heir = true}, Heading{});
    // These have no position, so they are spread by id.
    for (int left = 3; left > 0; --left) start.spawn(Heading{});
  });
  game.asset(Terrain{variant.asset}).global<Lore>().background<remember>();
  game.system("count", count(0)).system<meet>().system<expire>().system<walk>();
  game.system("receive", [generosity = variant.generosity](Inbox<Gift, Walker> gifts) {
    for (auto [gift, entity, walker] : gifts)
      walker.memory = combine(walker.memory, gift->value + generosity);
  });
  game.layer("thought", {.every = layer_period}).system("count thinkers", count(1)).system<think>();
  if (variant.has_extra_component) game.component<Extra>();
  return game;
}

Bytes random_input(Random& random) {
  const Position where = anywhere(random);
  return random.chance(0.3) ? edit::spawn(where, Walker{random.bits()}, Heading{})
                            : edit::send(Sphere{where, 40}, Gift{random.bits()});
}

}  // namespace shardless::simulation
