// Queries, neighbours, deferred changes, singletons and assets.

#include <thread>

#include "world/support.hpp"

namespace shardless::test {
namespace {

using namespace testing;

/// Counts 1 to 4: plain, red, with a score, and red with a score but no position.
Game four_kinds() {
  Game game{square};
  game.component<Count>().component<Score>().component<Red>().component<Blue>();
  game.on_start([](Start start) {
    start.spawn(Position{511, 511}, Count{1});
    start.spawn(Position{513, 511}, Count{2}, Red{});
    start.spawn(Position{511, 513}, Count{3}, Score{30});
    start.spawn(Count{4}, Score{40}, Red{});
  });
  return game;
}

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

TEST(DeferredChanges, SpawningAComponentThatTheGameDoesNotKnowSaysHowToAddIt) {
  Game game;
  game.on_start([](Start start) { start.spawn(Score{}); });
  EXPECT_THAT(error_from<UsageError>([&] { World{game}; }), HasSubstr("add game.component<Score>()"));
}

struct Weather {
  int wind = 5;
};

struct Forecast {
  int wind = 0;
};

TEST(Singletons, StartEachTickAfreshAndAreWrittenBeforeTheyAreReadInEveryCell) {
  Game game = four_kinds();
  game.singleton<Weather>().singleton(Forecast{1000});
  game.system("read", [](Query<Count> all, const Forecast& forecast) {
    for (auto [entity, count] : all) count.value = forecast.wind;
  });
  game.system("forecast", [](Forecast& forecast, const Weather& weather) { forecast.wind += weather.wind; });
  game.system("blow",
              [](Weather& weather, const Time& time) { weather.wind += static_cast<int>(time.tick); });
  game.system("gust", [](Weather& weather) { weather.wind *= 2; });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step(3);
    EXPECT_THAT(values_of<Count>(world), AllOf(SizeIs(4), Each(1016)));
  });
}

TEST(Assets, NeedNotBeCopyableAndAreSharedByAllCellsAndWorlds) {
  using Terrain = std::unique_ptr<int>;
  Terrain terrain = std::make_unique<int>(77);
  const int* const original = terrain.get();
  Game game = four_kinds();
  game.asset(std::move(terrain), 1);
  game.on_start([](Start start, const Terrain& shared) { start.spawn(Score{*shared}); });
  game.system("read", [original](Query<Count> all, const Terrain& shared) {
    for (auto [entity, count] : all) count.value = shared.get() == original ? *shared : 0;
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step();
    EXPECT_THAT(values_of<Count>(world), AllOf(SizeIs(4), Each(77)));
    EXPECT_THAT(values_of<Score>(world), Contains(77));
  });
}

TEST(StateHash, CoversAssetsSeedTickTagsAndValuesButNotTheOrderOfRegistration) {
  const auto hash = [](Game game, RunOptions options = one_cell) {
    return World{game, options}.state_hash();
  };
  const auto with = [](auto... components) {
    return Game{}.component<Count>().component<Score>().component<Red>().on_start(
        [=](Start start) { start.spawn(components...); });
  };
  const std::set<std::string> hashes{hash(with(Count{1})),
                                     hash(with(Count{2})),
                                     hash(with(Score{1})),
                                     hash(with(Count{1}, Red{})),
                                     hash(with(Count{1}).asset(Log{{1}})),
                                     hash(with(Count{1}).asset(Log{{2}})),
                                     hash(Game{}),
                                     hash(Game{}, {.seed = 2}),
                                     hash(Game{}, {.start_tick = 1})};
  EXPECT_THAT(hashes, AllOf(SizeIs(9), Each(MatchesRegex("[0-9a-f]{32}"))));
  Game reversed;
  reversed.component<Red>().component<Count>().on_start([](Start start) { start.spawn(Red{}, Count{1}); });
  EXPECT_EQ(hash(reversed), hash(with(Count{1}, Red{})));
}

Game dice() {
  return four_kinds().system("roll", [](Query<Count> all) {
    for (auto [entity, count] : all) count.value += entity.random().below(1'000'000);
  });
}

TEST(RandomNumbers, DifferByEntityCallTickSystemAndSeedButNotByOtherSystems) {
  const auto draws = [](Game game, std::uint64_t seed) {
    const auto draw = [](Query<Log> all) {
      for (auto [entity, log] : all) {
        for (int call = 0; call < 2; ++call) log.values.push_back(entity.random().below(1 << 30));
      }
    };
    game.on_start([](Start start) { start.spawn(Log{}), start.spawn(Log{}); });
    World world{game.system("one", draw).system("two", draw), {.seed = seed, .threads = 1}};
    world.step(2);
    std::set<int> all;
    world.each<const Log>(
        [&](EntityId, const Log& log) { all.insert(log.values.begin(), log.values.end()); });
    return all;
  };
  EXPECT_THAT(draws(four_kinds(), 1), SizeIs(16));
  EXPECT_EQ(draws(four_kinds(), 1), draws(dice(), 1));
  EXPECT_NE(draws(four_kinds(), 1), draws(four_kinds(), 2));
}

TEST(SeveralWorlds, RunSideBySideOnTheirOwnThreadsWithoutAffectingEachOther) {
  const auto hash_after_running = [](std::uint64_t seed, int threads) {
    World made{dice(), {.seed = seed, .threads = threads, .cells = 4}};
    World moved = std::move(made);
    moved.step(200);
    return moved.state_hash();
  };
  std::array<std::string, 3> hashes;
  {
    std::vector<std::jthread> threads;
    for (std::size_t seed = 0; seed < hashes.size(); ++seed) {
      threads.emplace_back([&, seed] { hashes.at(seed) = hash_after_running(seed, 2); });
    }
  }
  EXPECT_THAT(hashes,
              ElementsAre(hash_after_running(0, 1), hash_after_running(1, 1), hash_after_running(2, 1)));
}

TEST(SeveralWorlds, OneCanRunInsideASystemOfAnother) {
  Game game = four_kinds();
  game.system("imagine", [](Query<Red> reds) {
    for (auto [red] : reds) {
      World imagined{dice(), one_cell};
      imagined.step();
      red.add(Score{static_cast<int>(imagined.size())});
    }
  });
  World world{game, four_workers};
  world.step();
  EXPECT_THAT(values_of<Score>(world), ElementsAre(4, 4, 30));
}

TEST(SeveralWorlds, TheFirstDifferenceNamesTheFieldThatALayoutLeakedInto) {
  Game game = four_kinds();
  game.system("leak", [](Query<Count, With<Position>> placed) {
    for (auto [entity, count] : placed) count.value = static_cast<int>(placed.local_count());
  });
  World one{game, one_cell};
  World many{game, four_cells};
  EXPECT_FALSE(one.first_difference(many));
  one.step();
  many.step();
  EXPECT_THAT(one.first_difference(many).value(),
              FieldsAre(ids_of<With<Position>>(one).front(), "Count.value", "3", "1"));
}

}  // namespace
}  // namespace shardless::test
