// What every store must do.

#include "cell/hooks/store_access.hpp"

namespace shardless::test {
namespace {

StoreAccess built_in_store() {
  return {.name = "built_in",
          .choose = [](Game& game) { game.component<Count>({.ghosted = true}); },
          .each =
              [](Cell& cell, StoreAccess::Visit visit) {
                for (auto [entity, position, count, log, red] :
                     cell.query<Position, Count, Optional<Log>, Optional<Red>>()) {
                  visit(entity.id(), position, count, log, red != nullptr);
                }
              },
          .ghost =
              [](Cell& cell, EntityId id) {
                const auto* count = cell.ghost<Count>(id);
                return count != nullptr ? std::optional{*count} : std::nullopt;
              },
          .create = [](Cell& cell, Position position,
                       Count count) { return cell.source().spawn(position, count); },
          .destroy = [](Cell& cell, EntityId id) { cell.entity(id)->despawn(); },
          .equip =
              [](Cell& cell, EntityId id, std::optional<Log> log) {
                const Entity entity = cell.entity(id).value();
                log ? entity.add(*log) : entity.remove<Log>();
                log ? entity.add<Red>() : entity.remove<Red>();
              }};
}

std::vector<StoreAccess> stores() {
  std::vector all{built_in_store()};
#ifdef WITH_ENTT
  all.push_back(entt_store());
#endif
  return all;
}

/// One entity as a hook meets it.
struct Met {
  Cell& cell;
  int tick;
  EntityId id;
  Position& position;
  Count& count;
  Log* log;
  bool is_red;
};

class Store : public testing::TestWithParam<StoreAccess> {
 protected:
  Store() { store.choose(game); }

  void hook(const std::function<void(Met)>& rule) {
    game.system("hook " + std::to_string(game.definition().systems.size()), [this, rule](Cell& cell) {
      store.each(cell, [&](EntityId id, Position& position, Count& count, Log* log, bool is_red) {
        rule({cell, tick_of(cell.read<Time>()), id, position, count, log, is_red});
      });
    });
  }

  const StoreAccess store = GetParam();
  Game game = listening();
};

TEST_P(Store, AnEntityThatAHookMovesIsUpdatedOnceInEachTickAndKeepsItsData) {
  game.on_start([](Start start) { start.spawn(Position{100, 100}, Count{}, Log{}, Red{}); });
  hook([](Met met) {
    met.position = {1024 - met.position.y, met.position.x};
    met.log->values.push_back(met.is_red ? ++met.count.value : -1);
  });
  on_each_layout([&](RunOptions options) {
    const World world = after(5, game, options);
    EXPECT_THAT(only<Log>(world).values, ElementsAre(1, 2, 3, 4, 5));
    EXPECT_EQ(only<Position>(world), (Position{924, 100}));
  });
}

TEST_P(Store, HooksAndSystemsSeeEachOthersWritesInTheSameTick) {
  game.on_start([](Start start) { start.spawn(Position{100, 100}, Count{1}); });
  const auto twice = [](Query<Count> all) { all.each([](Entity, Count& count) { count.value *= 2; }); };
  game.system("first", twice);
  hook([](Met met) { met.count.value += 1; });
  game.system("second", twice);
  hook([](Met met) { met.count.value += 100; });
  on_each_layout([&](RunOptions options) { EXPECT_EQ(only<Count>(after(2, game, options)).value, 526); });
}

TEST_P(Store, AHookSeesWhatInputsChange) {
  std::vector<int> seen;
  hook([&](Met met) { seen.push_back(met.is_red ? -met.count.value : met.count.value); });
  World world{game, four_cells};
  const EntityId id = world.submit({.bytes = edit::spawn(Position{1, 1}, Count{1})});
  world.submit({.tick = 2, .bytes = edit::set(id, Count{2})});
  world.submit({.tick = 3, .bytes = edit::set(id, Red{})});
  world.submit({.tick = 4, .bytes = edit::remove<Red>(id)});
  world.submit({.tick = 5, .bytes = edit::despawn(id)});
  world.step(7);
  EXPECT_THAT(seen, ElementsAre(1, 2, -2, 2));
}

TEST_P(Store, AGhostIsAStartOfTickCopyThatGoesWithItsEntity) {
  EntityId runner;
  game.on_start([&](Start start) {
    runner = start.spawn(Position{513, 100}, Count{});
    start.spawn(Position{511, 100}, Count{}, Log{});
  });
  hook([&](Met met) {
    if (met.id != runner)
      return met.log->values.push_back(store.ghost(met.cell, runner).value_or(Count{-1}).value);
    ++met.count.value;
    if (met.tick == 3) met.position.x = 900;
    if (met.tick == 4) met.position.x = 513;
    if (met.tick == 5) store.destroy(met.cell, met.id);
  });
  for (const int workers : {1, 4}) {
    const World world = after(6, game, {.threads = 1, .cells = 4, .workers = workers});
    EXPECT_THAT(only<Log>(world).values, ElementsAre(0, 1, 2, -1, 4, -1));
  }
}

TEST_P(Store, ComponentsThatAHookAddsOrRemovesTravelWithTheEntity) {
  game.on_start([](Start start) { start.spawn(Position{100, 100}, Count{}); });
  game.system("circle", circle<Count>);
  hook([&](Met met) {
    met.count.value = (met.count.value * 10) + (met.is_red ? met.log->values.at(0) : 9);
    if (met.tick == 1) store.equip(met.cell, met.id, Log{{7}});
    if (met.tick == 3) store.equip(met.cell, met.id, std::nullopt);
  });
  on_each_layout([&](RunOptions options) {
    const World world = after(5, game, options);
    EXPECT_EQ((only<Count, Without<Log>, Without<Red>>(world).value), 97799);
  });
}

TEST_P(Store, WhatAHookCreatesHasAnIdOfItsOwnAndIsHandedOverSeenAndMessaged) {
  game.on_start([](Start start) {
    for (const double x : {100, 900}) start.spawn(Position{x, 100}, Count{-1}, Red{});
    start.spawn(Position{511, 900}, Score{});
  });
  hook([&](Met met) {
    for (int child = 0; child < 5 && met.is_red && met.tick <= 2; ++child)
      met.cell.send(store.create(met.cell, Position{513, 900}, Count{10}), Link{});
  });
  game.system("greet", [](Inbox<Link, Count> greetings, Query<Score> watchers, Near<const Count> near) {
    for (auto [greeting, entity, count] : greetings) ++count.value;
    for (auto [watcher, score] : watchers) score.value = static_cast<int>(near.seen_by(watcher).size());
  });
  on_each_layout([&](RunOptions options) {
    const World world = after(4, game, options);
    EXPECT_EQ(world.entities().size(), 23U);
    EXPECT_EQ((values_of<Count, Without<Red>>(world)), std::vector(20, 11));
    EXPECT_EQ(only<Score>(world).value, 20);
  });
}

TEST_P(Store, WhatAHookDestroysIsGoneAndItsMessagesAreUnclaimed) {
  game.on_start([](Start start) {
    for (int number = 0; number < 6; ++number)
      start.send_after(3, start.spawn(Position{200.0 * number, 100}, Count{number}, Log{}), Note{number});
  });
  hook([&](Met met) {
    if (met.count.value % 2 == 0) store.destroy(met.cell, met.id);
  });
  on_each_layout([&](RunOptions options) {
    const World world = after(4, game, options);
    EXPECT_THAT(values_of<Count>(world), ElementsAre(1, 3, 5));
    EXPECT_THAT(recorded(world), UnorderedElementsAre(4000, 4002, 4004));
  });
}

TEST_P(Store, ABadPositionFromAHookNamesItOrSetsTheEntityAsideAsItWas) {
  game.on_start([](Start start) { start.spawn(Position{1, 1}, Count{}); });
  hook([](Met met) { met.position.x = ++met.count.value == 2 ? std::nan("") : 5; });
  EXPECT_THAT(failure_of(game), AllOf(HasSubstr("hook 1"), HasSubstr("tick 2")));
  const World world = after(4, game, {.on_fault = OnFault::set_aside, .threads = 1});
  EXPECT_EQ((only<Count, SetAside>(world).value), 1);
  EXPECT_EQ((only<Position, SetAside>(world)), (Position{5, 1}));
}

TEST_P(Store, AWalkerThatTheEdgeHasStoppedGoesBackFromThere) {
  game.definition().world.bounds = {.max = {100, 100}};
  game.on_start([](Start start) { start.spawn(Position{95.3, 50}, Count{}); });
  hook([](Met met) { met.position.x += met.tick <= 20 ? 1.1 : -1.1; });
  on_each_layout(
      [&](RunOptions options) { EXPECT_NEAR(only<Position>(after(30, game, options)).x, 89, 1e-9); });
}

TEST_P(Store, WhatAHookDidForAnEntityThatFailsLaterIsTakenBack) {
  game.on_start([](Start start) {
    for (const int value : {0, 100}) start.spawn(Position{1, 1}, Count{value});
  });
  hook([this](Met met) {
    if (met.count.value < 0) return;
    ++met.count.value;
    store.create(met.cell, met.position, Count{-1});
    store.equip(met.cell, met.id, Log{});
  });
  game.system("err", [](Query<const Count> all) {
    for (auto [entity, count] : all) {
      if (count.value > 100) throw std::runtime_error("too many");
    }
  });
  const World world = after(1, game, {.on_fault = OnFault::set_aside, .threads = 1});
  EXPECT_THAT(values_of<Count>(world), ElementsAre(-1, 1, 100));
  EXPECT_THAT((values_of<Count, Red>(world)), ElementsAre(1));
}

TEST_P(Store, ManyThrowsInAHooksQueryCallTheOthersOnlyAFewTimes) {
  game.on_start([](Start start) {
    for (int index = 0; index < 2000; ++index) start.spawn(Position{1, 1}, Count{index});
  });
  int calls = 0;
  game.system("err", [&](Cell& cell) {
    for (auto [entity, count] : cell.query<const Count>()) {
      ++calls;
      if (count.value % 10 == 0) throw std::runtime_error("round");
    }
  });
  after(1, game, {.on_fault = OnFault::set_aside, .threads = 1, .cells = 1});
  EXPECT_LT(calls, 4 * 2000);
}

INSTANTIATE_TEST_SUITE_P(Each, Store, testing::ValuesIn(stores()), testing::PrintToStringParamName());

}  // namespace
}  // namespace shardless::test
