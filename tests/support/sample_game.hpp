#pragma once

#include <shardless/shardless.hpp>

/// A small game whose state has something of every kind in it.
namespace shardless::sample {

enum class Mood : std::uint8_t { calm, angry };

struct Pocket {
  std::string item{};
  std::int16_t count = 0;
  static void describe(auto& field) {
    field("item", &Pocket::item);
    field("count", &Pocket::count);
  }
};

struct Everything {
  bool flag = false;
  std::int8_t tiny = 0;
  std::int64_t low = 0;
  std::uint64_t high = 0;
  Mood mood = Mood::calm;
  EntityId link{};
  Vec2 heading{};
  std::vector<float> floats{};
  std::vector<double> doubles{};
  std::vector<std::string> texts{};
  std::array<Pocket, 2> pockets{};
  std::map<std::string, int> prices{};
  std::vector<std::optional<std::optional<int>>> maybes{};

  static void describe(auto& field) {
    field("flag", &Everything::flag);
    field("tiny", &Everything::tiny);
    field("low", &Everything::low);
    field("high", &Everything::high);
    field("mood", &Everything::mood);
    field("link", &Everything::link);
    field("heading", &Everything::heading);
    field("floats", &Everything::floats);
    field("doubles", &Everything::doubles);
    field("texts", &Everything::texts);
    field("pockets", &Everything::pockets);
    field("prices", &Everything::prices);
    field("maybes", &Everything::maybes);
  }
};

struct Health {
  int value = 100;
  static void describe(auto& field) { field("value", &Health::value); }
};

struct Intent {
  int step = 0;
  static void describe(auto& field) { field("step", &Intent::step); }
};

struct Hit {
  int damage = 0;
  static void describe(auto& field) { field("damage", &Hit::damage); }
};

struct Census {
  double health = 0;
  static void describe(auto& field) { field("health", &Census::health); }
};

struct Rules {
  int damage = 1;
  static void describe(auto& field) { field("damage", &Rules::damage); }
};

struct Leader {};

inline Everything awkward_values() {
  using Float = std::numeric_limits<float>;
  using Double = std::numeric_limits<double>;
  return {.flag = true,
          .tiny = -128,
          .low = INT64_MIN,
          .high = UINT64_MAX,
          .mood = Mood::angry,
          .link = {0xfedcba9876543210},
          .heading = {0.1F, -2},
          // The first becomes another float if it is read as a double.
          .floats = {7.038531e-26F, -0.0F, Float::quiet_NaN(), Float::denorm_min(), Float::max()},
          .doubles = {-0.0, Double::infinity(), -Double::infinity(), Double::denorm_min(), 1e22, 0.1},
          .texts = {"", "caf\xc3\xa9 \"\\\n", "caf\xe9", "\xed\xa0\x80", std::string{"\x1b[2J\0", 5}},
          .pockets = {{{"sword", -1}, {}}},
          .prices = {{"axe", 3}, {"bow", 4}},
          .maybes = {std::nullopt, std::optional<int>{}, 5}};
}

/// Wraps round, since the fuzzers put any number into the state.
inline void add(int& total, std::int64_t amount) { total = static_cast<int>(total + amount); }

inline void populate(Start start) {
  start.spawn(awkward_values());
  const EntityId leader = start.spawn(Position{50, 50}, Health{77777}, Intent{}, Leader{});
  start.spawn(Position{51, 50}, Attached{.parent = leader, .offset = {1, 0, 0}});
  Random random = start.random();
  for (int count = 0; count < 5; ++count)
    start.spawn(Position{random.uniform(0, 200), random.uniform(0, 200)}, Health{}, Intent{});
}

inline void act(Query<Position, const Health> all, Tally<Health> healths, const Rules& rules) {
  for (auto [entity, position, health] : all) {
    position.x += 7;
    healths.add_to(health.value % 2, health.value);
    entity.send(Sphere{position, 30}, Hit{rules.damage});
    if (entity.random().chance(0.3)) entity.send_after(9, entity.id(), Hit{2});
    if (entity.random().chance(0.3)) entity.request(EntityId{1}, Hit{3}, 6);
  }
}

inline void suffer(Inbox<Hit, Health> hits, Inbox<Returned<Hit>, Health> returned) {
  for (auto [hit, target, health] : hits) add(health.value, -std::int64_t{hit->damage});
  for (auto [hit, sender, health] : returned) add(health.value, hit->damage);
}

inline void think(Query<Intent, const Position> all, Inbox<Hit, Intent> hits, Tally<Intent> intents) {
  for (auto [hit, target, intent] : hits) add(intent.step, hit->damage);
  for (auto [entity, intent, position] : all) {
    add(intent.step, 1);
    for (const double term : {position.x - 100, 1e100, 1e-100}) intents.add(term);
    entity.send(entity.id(), Hit{4});
    entity.send_after(7, entity.id(), Hit{5});
    if (entity.random().chance(0.5)) entity.spawn(position, Leader{});
  }
}

inline void publish(Totals<Health> healths, Totals<Intent> intents, Census& census) {
  census.health += healths.all().mean() + (intents.all().sum / 1e100);
}

/// Its layer is in mid-period at every tick that is no multiple of 4.
inline Game game() {
  Game game{{.edges = Edges::wrap, .bounds = {.max = {200, 200}}, .reach = 10, .attachment_reach = 2}};
  game.component<Everything>().component<Leader>().global<Census>().asset(Rules{}).on_start(populate);
  game.message<Hit>({.inbox_limit = 2}).system<act>().system<suffer>().background<publish>();
  game.layer("thought", {.every = 4}).system<think>();
  return game;
}

}  // namespace shardless::sample
