// Queries and neighbours.

#include <thread>

#include "world/small_games.hpp"

namespace shardless::test {
namespace {

using namespace testing;

template <class... Terms>
std::vector<int> counts_matched_by() {
  Game game = four_kinds();
  game.system("mark", [](Query<Terms...> query) {
    query.each([](Entity entity, const auto&...) { entity.add<Blue>(); });
  });
  World world{game, four_workers};
  world.step();
  return values_of<Count, Blue>(world);
}

TEST(Queries, MatchByComponentsTagsAndExclusions) {
  EXPECT_THAT(counts_matched_by<>(), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT((counts_matched_by<const Position, Score>()), ElementsAre(3));
  EXPECT_THAT(counts_matched_by<Red>(), ElementsAre(2, 4));
  EXPECT_THAT((counts_matched_by<With<Position>, Without<Red>>()), ElementsAre(1, 3));
  EXPECT_THAT(counts_matched_by<Without<Count>>(), IsEmpty());
}

TEST(Queries, AnOptionalTermIsNullExactlyWhereTheComponentIsAbsent) {
  Game game = four_kinds();
  game.system("gather", [](Query<Count, Optional<Score>, Optional<Red>> all) {
    for (auto [entity, count, score, red] : all) {
      if (score != nullptr) count.value += score->value++;
      if (red != nullptr) count.value += 100;
    }
  });
  World world{game, four_workers};
  world.step();
  EXPECT_THAT(values_of<Count>(world), ElementsAre(1, 33, 102, 144));
  EXPECT_THAT(values_of<Score>(world), ElementsAre(31, 41));
}

TEST(Queries, AViewOfOneEntityReadsAndWritesItsDeclaredComponents) {
  Game game = four_kinds();
  game.system("look up", [](Query<Count> all, Query<Score, Optional<Red>> scorers) {
    EXPECT_FALSE(scorers.local(EntityId{12345}));
    for (auto [entity, count] : all) {
      const auto view = scorers.local(entity.id());
      if (!view) continue;
      view->get<Score>().value += entity.get<Count>().value;
      count.value = view->get<Red>() != nullptr ? -1 : -2;
    }
  });
  World world{game, four_workers};
  world.step();
  EXPECT_THAT(values_of<Score>(world), ElementsAre(33, 44));
  EXPECT_THAT(values_of<Count>(world), ElementsAre(-2, -1, 1, 2));
}

TEST(Queries, AreRefusedOnAThreadThatTheEngineDidNotStart) {
  Game game = four_kinds();
  game.system("stray", [](Query<Red> reds) {
    for (auto [red] : reds) {
      const Entity entity = red;
      std::string error;
      std::thread{[&] { error = error_from<UsageError>([&] { entity.despawn(); }); }}.join();
      EXPECT_THAT(error, HasSubstr("only in parallel_each"));
      red.add<Blue>();
    }
  });
  World world{game, one_cell};
  world.step();
  EXPECT_THAT((values_of<Count, Blue>(world)), ElementsAre(2, 4));
}

TEST(Neighbours, AreFilteredLikeQueriesAndExcludeTheEntityItselfAndThoseWithoutAPosition) {
  Game game = four_kinds();
  game.on_start([](Start start) { start.spawn(Position{513, 513}, Count{5}, Log{}); });
  game.system("watch", [](Query<Log> watchers, Near<const Count, Without<Red>, Optional<const Score>> near) {
    for (auto [watcher, log] : watchers) {
      for (auto [id, offset, count, score] : near.seen_by(watcher)) {
        log.values.push_back(count.value + (score != nullptr ? score->value : 0));
      }
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step();
    EXPECT_THAT(only<Log>(world).values, UnorderedElementsAre(1, 33));
  });
}

TEST(Neighbours, SeeAnEntityFromInsideItsOwnBoxWhetherOrNotItSeesThem) {
  Game game{square};
  game.on_start([](Start start) {
    start.spawn(Position{100, 100}, Count{1}, Log{}, Reach{{0, -1, 0}, {800, 1, 0}});
    start.spawn(Position{900, 101}, Count{2}, Log{});
    start.spawn(Position{99, 100}, Count{3}, Log{});
    start.spawn(Position{900.5, 101}, Count{4}, Log{}, Reach::of(0.25));
  });
  game.system("watch", [](Query<Log> watchers, Near<const Count> near) {
    for (auto [watcher, log] : watchers) {
      for (auto [id, offset, count] : near.seen_by(watcher)) log.values.push_back(count.value);
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step();
    std::map<int, std::vector<int>> seen;
    world.each<const Count, const Log>(
        [&](EntityId, Count count, const Log& log) { seen[count.value] = log.values; });
    EXPECT_EQ(seen, (decltype(seen){{1, {3}}, {2, {1}}, {3, {}}, {4, {2}}}));
  });
}

TEST(Neighbours, AComponentsReachLimitsTheRadiusOfQueriesThatRequireIt) {
  Game game{square};
  game.component<Red>({.reach = 100});
  game.on_start([](Start start) {
    start.spawn(Position{450, 0}, Count{});
    start.spawn(Position{550, 0}, Red{});
  });
  game.system("search", [](Query<Count> searchers, Near<Red> near, const Time& time) {
    for (auto [searcher, found] : searchers) {
      found.value = static_cast<int>(near.within(searcher, 99.0 + static_cast<double>(time.tick)).size());
    }
  });
  World world{game, four_workers};
  world.step();
  EXPECT_EQ(only<Count>(world).value, 1);
  EXPECT_THAT(error_from<UsageError>([&] { world.step(); }), HasSubstr("101, but the reach of Red is 100"));
}

template <int Dimensions>
void expect_find_to_agree_with_seen_by_in_a_crowd() {
  WorldOptions wrapping = square;
  wrapping.dimensions = Dimensions;
  wrapping.bounds.max.z = Dimensions == 3 ? 1024 : 0;
  wrapping.edges = Edges::wrap;
  Game game{wrapping};
  // The crowd lies across all seams. Enough stand still to fill the settled tier, and some of those vanish.
  game.on_start([](Start start) {
    Random random = start.random();
    const auto place = [&] {
      return Position{random.uniform(-16, 16), random.uniform(-16, 16),
                      Dimensions == 3 ? random.uniform(-12, 12) : 0};
    };
    for (int number = 0; number < 300; ++number) {
      start.spawn(place(), Count{number});
      start.spawn(place(), Count{number}, Red{});
      start.spawn(place(), Count{number}, Blue{});
    }
    for (const float reach : {2.0F, 100.0F}) start.spawn(place(), Count{}, Reach::of(reach));
    for (int watcher = 0; watcher < 4; ++watcher) start.spawn(place(), Score{});
  });
  game.system("walk", [](Query<Position, With<Red>> walkers) {
    for (auto [walker, position] : walkers) position.x += 0.01;
  });
  game.system("vanish", [](Query<const Count, With<Blue>> standing, const Time& time) {
    for (auto [entity, count] : standing) {
      if (time.tick == 6 && count.value % 2 == 0) entity.despawn();
    }
  });
  std::vector<EntityId> all;
  game.system("watch", [&](Query<Score> watchers, NearIn<Dimensions, const Position, With<Count>> near) {
    for (auto [watcher, score] : watchers) {
      const auto seen = near.seen_by(watcher);
      score.value = 0;
      for (const EntityId id : all) {
        const auto found = near.find(watcher, id);
        EXPECT_TRUE(found == seen.find(id)) << to_string(id);
        score.value += found ? 1 : 0;
      }
      EXPECT_EQ(score.value, seen.size());
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    all = ids_of<>(world);
    for (int tick = 1; tick <= 10; ++tick) world.step();
    EXPECT_THAT(values_of<Score>(world), Each(AllOf(Gt(100), Lt(750))));
  });
}

TEST(Neighbours, InACrowdAreFoundByIdExactlyIfTheyAreSeen) {
  expect_find_to_agree_with_seen_by_in_a_crowd<2>();
  expect_find_to_agree_with_seen_by_in_a_crowd<3>();
}

TEST(Neighbours, AcrossTheSeamOfAWrappingWorldHaveTheShortOffsetAndAPositionToMatch) {
  Game game{{.edges = Edges::wrap, .bounds = square.bounds}};
  game.on_start([](Start start) {
    start.spawn(Position{1, 1023}, Log{});
    start.spawn(Position{1022, 3});
  });
  game.system("watch", [](Query<Log> watchers, Near<const Position> near) {
    for (auto [watcher, log] : watchers) {
      for (auto [id, offset, position] : near.within(watcher, 5)) {
        for (const double value : {double{offset.x}, double{offset.y}, position.x, position.y}) {
          log.values.push_back(static_cast<int>(value));
        }
      }
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step();
    EXPECT_THAT(only<Log>(world).values, ElementsAre(-3, 4, -2, 1027));
  });
}

}  // namespace
}  // namespace shardless::test
