#include "cell/systems/changes.hpp"
#include "world/small_games.hpp"

namespace shardless::test {
namespace {

using namespace testing;

TEST(DeferredChanges, AreInvisibleToLaterSystemsOfTheSameTick) {
  Game game{square};
  game.on_start([](Start start) { start.spawn(Position{}, Count{}, Link{}, Red{}); });
  game.system("change", [](Query<Count, Link, Red> reds) {
    for (auto [red, count, link] : reds) {
      link.to = red.spawn(Position{}, Count{100});
      red.remove<Red>();
      red.add<Blue>();
    }
  });
  game.system("count",
              [](Query<Count, Without<Blue>> all) { all.each([](Entity, Count& count) { ++count.value; }); });
  World world{game, one_cell};
  world.step();
  EXPECT_EQ((only<Count, Blue, Without<Red>>(world).value), 1);
  EXPECT_EQ(world.get<Count>(only<Link>(world).to).value().value, 100);
}

TEST(DeferredChanges, ApplyInTheOrderOfSystemsThenCallsAndDespawnWins) {
  Game game = four_kinds();
  game.system("first", [](Query<const Count> all) {
    for (auto [entity, count] : all) {
      if (count.value == 1) entity.despawn();
      entity.add(Score{1});
      entity.remove<Red>();
      entity.add<Blue>();
    }
  });
  game.system("second", [](Query<const Count> all) {
    for (auto [entity, count] : all) {
      entity.remove<Score>();
      entity.add(Score{2});
      entity.add(Score{count.value * 2});
      if (count.value == 3) entity.add<Red>();
      if (count.value == 4) entity.remove<Blue>();
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step();
    EXPECT_THAT(values_of<Score>(world), ElementsAre(4, 6, 8));
    EXPECT_THAT((values_of<Count, Red>(world)), ElementsAre(3));
    EXPECT_THAT((values_of<Count, Blue>(world)), ElementsAre(2, 3));
  });
}

/// What the calls of `make_calls` should leave of an entity.
struct Model {
  bool lives = true;
  std::optional<int> score{};
  std::optional<std::vector<int>> log{};
  bool is_red = false;

  void despawn() { lives = false; }
  void add(const Score& added) { score = added.value; }
  void add(const Log& added) { log = added.values; }
  void add(Red /*tag*/) { is_red = true; }
  template <class Component>
  void remove() {
    if (std::is_same_v<Component, Score>) score.reset();
    if (std::is_same_v<Component, Log>) log.reset();
    if (std::is_same_v<Component, Red>) is_red = false;
  }
  friend bool operator==(const Model&, const Model&) = default;
};

/// Each call is made for runs of entities of some length, from single ones to all.
void make_calls(auto& entity, int number, std::uint64_t tick, std::uint64_t system) {
  for (int call = 0; call < 3; ++call) {
    const std::uint64_t key = combine(combine(tick, system), call);
    const int run = tick <= 2 ? INT_MAX : std::array{1, 7, 600, INT_MAX}.at(key % 4);
    const std::uint64_t choice = combine(key, number / run);
    const int value = (number * 1000) + static_cast<int>(key % 1000);
    if (choice % 8 == 0) entity.add(Score{value});
    if (choice % 8 == 1) entity.add(Log{{value, call}});
    if (choice % 8 == 2) entity.add(Red{});
    if (choice % 8 == 3) entity.template remove<Score>();
    if (choice % 8 == 4) entity.template remove<Log>();
    if (choice % 8 == 5) entity.template remove<Red>();
    if (choice % 64 == 6 && run <= 7) entity.despawn();
  }
}

TEST(DeferredChanges, OverlappingRunsOfEntitiesEndAsIfEachWasChangedAlone) {
  constexpr int count = 1500;
  Game game{square};
  game.component<Score>().component<Log>().component<Red>().on_start([](Start start) {
    for (int number = 0; number < count; ++number) start.spawn(Position{number * 0.6, 100}, Count{number});
  });
  game.system("first", [](Query<const Count> all, const Time& time) {
    all.parallel_each(
        [&](Entity entity, const Count& number) { make_calls(entity, number.value, time.tick, 0); });
  });
  game.system("second", [](Query<const Count> all, const Time& time) {
    for (auto [entity, number] : all) make_calls(entity, number.value, time.tick, 1);
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    std::vector<EntityId> ids(count);
    world.each<const Count>([&](EntityId id, const Count& number) { ids[number.value] = id; });
    std::vector<Model> models(count);
    for (std::uint64_t tick = 1; tick <= 16; ++tick) {
      world.step();
      for (int number = 0; number < count; ++number) {
        Model& model = models[number];
        for (const std::uint64_t system : {0U, 1U}) make_calls(model, number, tick, system);
        const auto found = world.get<Count>(ids[number]);
        ASSERT_EQ(found.has_value(), model.lives) << number << " in tick " << tick;
        if (!found) continue;
        ASSERT_EQ(found->value, number);
        Model actual{.is_red = world.get<Red>(ids[number]).has_value()};
        if (const auto score = world.get<Score>(ids[number])) actual.add(*score);
        if (const auto log = world.get<Log>(ids[number])) actual.add(*log);
        ASSERT_TRUE(actual == model) << number << " in tick " << tick;
      }
    }
  });
}

TEST(ChangeList, JoinsTheSameCallForRowsThatFollowEachOther) {
  Schema schema{"component"};
  const TypeIndex score = schema.add(detail::value_type<Score>);
  const TypeIndex red = schema.add(detail::value_type<Red>);
  ChangeList list{schema};
  for (const Location entity : {Location{0, 0}, {0, 1}, {0, 2}, {0, 4}, {1, 5}}) {
    Score value{static_cast<int>(entity.row)};
    list.add(entity, 0, score, &value);
    list.remove(entity, entity.row == 2 ? 2 : 1, red);
  }
  std::vector<std::uint32_t> counts;
  for (const Change& change : list.changes()) counts.push_back(change.count);
  EXPECT_THAT(counts, ElementsAre(3, 2, 1, 1, 1, 1, 1));
  EXPECT_EQ(static_cast<Score*>(list.changes().front().value_for(2))->value, 2);
}

TEST(DeferredChanges, ACrowdThatIsSpawnedInOneTickKeepsItsValuesWhileItsCellSplits) {
  constexpr int count = 50'000;
  const auto place_of = [](int number) {
    return Position{std::fmod(number * 37, 1000), std::fmod(number, 997)};
  };
  Game game{square};
  game.background("spawn", [&](Background worker, const Time& time) {
    for (int number = 0; time.tick == 1 && number < count; ++number)
      worker.spawn(place_of(number), Count{number});
  });
  World world{game.system("grow", grow), {.threads = 1}};
  world.step(4);
  EXPECT_GE(world.cells().size(), 4U);
  std::set<int> in_place;
  world.each<const Count, const Position>([&](EntityId, const Count& number, const Position& position) {
    if (position == place_of(number.value)) in_place.insert(number.value);
  });
  EXPECT_EQ(in_place.size(), count);
  EXPECT_EQ(world.size(), count);
}

TEST(DeferredChanges, SpawningAComponentThatTheGameDoesNotKnowSaysHowToAddIt) {
  Game game;
  game.on_start([](Start start) { start.spawn(Score{}); });
  EXPECT_THAT(error_from<UsageError>([&] { World{game}; }), HasSubstr("add game.component<Score>()"));
}

}  // namespace
}  // namespace shardless::test
