// Situations in which a world made of cells tends to lose, repeat or misplace something.

#include <cmath>

#include "world/support.hpp"

namespace shardless::test {
namespace {

using namespace testing;

TEST(Borders, ACartAndItsRiderThatSwayAcrossABorderAreUpdatedOnceAndStayLinked) {
  Game game{square};
  game.on_start([](Start start) {
    const EntityId cart = start.spawn(Position{511.9, 100}, Count{});
    start.spawn(Position{512.1, 100}, Count{}, Link{cart}, Score{});
  });
  game.system("sway", [](Query<Position, Count> swaying) {
    for (auto [entity, position, updates] : swaying) {
      position.x = position.x < 512 ? 512.1 : 511.9;
      ++updates.value;
    }
  });
  game.system("hold on", [](Query<const Link, Score> riders, Near<const Count> near) {
    for (auto [rider, link, found] : riders) found.value += near.find(rider, link.to) ? 1 : 0;
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    for (int tick = 1; tick <= 1000; ++tick) {
      world.step();
      ASSERT_THAT(values_of<Count>(world), ElementsAre(tick, tick));
      ASSERT_EQ(world.statistics().handovers, options.cells == 1 ? 0U : 2U);
    }
    EXPECT_EQ(only<Score>(world).value, 1000);
  });
}

TEST(Borders, NeighboursOnBothSidesReadTheStartOfTheTick) {
  Game game{square};
  game.on_start([](Start start) {
    start.spawn(Position{500, 511}, Count{});
    for (const Position& place : {Position{511, 511}, {513, 511}, {511, 513}, {513, 513}}) {
      start.spawn(place, Log{}, Reach::of(1));
    }
  });
  game.component<Count>({.reach = 20});
  game.system("walk", [](Query<Position, Count> walkers) {
    for (auto [walker, position, count] : walkers) {
      ++position.x;
      ++count.value;
    }
  });
  game.system("watch", [](Query<Log, Optional<const Count>> watchers, Near<const Count> near) {
    for (auto [watcher, log, after_walk] : watchers) {
      for (auto [id, offset, count] : near.within(watcher, 20)) log.values.push_back(count.value);
    }
  });
  std::vector<int> expected;
  for (int tick = 1; tick <= 30; ++tick) expected.push_back(tick - 1);
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step(30);
    EXPECT_EQ(only<Count>(world).value, 30);
    ASSERT_THAT(ids_of<With<Log>>(world), SizeIs(4));
    world.each<const Log>([&](EntityId, const Log& log) { EXPECT_EQ(log.values, expected); });
  });
}

TEST(Borders, AJumpAcrossTheWorldArrivesWholeAndIsSeenOnlyAtItsTarget) {
  Game game{square};
  game.on_start([](Start start) {
    start.spawn(Position{10, 10}, Log{{4, 9}});
    start.spawn(Position{12, 12}, Count{}, Red{});
    start.spawn(Position{998, 998}, Count{}, Blue{});
  });
  game.component<Red>().component<Blue>();
  game.system("jump", [](Query<Position, With<Log>> jumpers) {
    for (auto [jumper, position] : jumpers) position = {1000, 1000};
  });
  game.system("watch", [](Query<Count> watchers, Near<const Log> near) {
    for (auto [watcher, seen] : watchers) seen.value = static_cast<int>(near.seen_by(watcher).size());
  });
  for (const int workers : {1, 3}) {
    World world{game, {.threads = 1, .cells = 64, .workers = workers, .shuffle = 1}};
    world.step();
    EXPECT_THAT(only<Log>(world).values, ElementsAre(4, 9));
    EXPECT_EQ((only<Count, Red>(world).value), 1);
    EXPECT_EQ((only<Count, Blue>(world).value), 0);
    world.step();
    EXPECT_EQ((only<Count, Red>(world).value), 0);
    EXPECT_EQ((only<Count, Blue>(world).value), 1);
  }
}

TEST(Borders, ACrowdOnOnePointSplitsOnlyToTheSmallestCellAndMergesOnceGone) {
  Game game{square};
  game.on_start([](Start start) {
    for (int entity = 0; entity < 10'000; ++entity) start.spawn(Position{100, 100}, Count{});
    start.spawn(Position{900, 900});
  });
  game.system("age", [](Query<Count> crowd) {
    for (auto [entity, age] : crowd) {
      if (++age.value == 11) entity.despawn();
    }
  });
  World world{game, {.threads = 1, .split_above = 100, .min_cell_size = 8}};
  world.step(10);
  EXPECT_THAT(values_of<Count>(world), AllOf(SizeIs(10'000), Each(10)));
  const CellInfo deepest = std::ranges::max(world.cells(), {}, &CellInfo::depth);
  EXPECT_EQ(deepest.bounds, (Box{{96, 96, deepest.bounds.min.z}, {104, 104, deepest.bounds.max.z}}));
  EXPECT_EQ(deepest.entities, 10'000U);
  EXPECT_EQ(world.statistics().splits, 0U);
  world.step(10);
  EXPECT_THAT(world.cells(), ElementsAre(Field(&CellInfo::depth, 0)));
}

TEST(Borders, AQueryWiderThanTheReachIsAnErrorEvenWithOneCell) {
  Game game{square};
  game.on_start([](Start start) {
    start.spawn(Position{511, 100}, Count{});
    start.spawn(Position{526.5, 100});
  });
  game.system("search", [](Query<Count> searchers, Near<> near, const Time& time) {
    for (auto [searcher, found] : searchers) {
      found.value = static_cast<int>(near.within(searcher, time.tick == 1 ? 16 : 16.5).size());
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step();
    EXPECT_EQ(only<Count>(world).value, 1);
    EXPECT_THAT(error_from<UsageError>([&] { world.step(); }),
                HasSubstr("radius of 16.5, but WorldOptions::reach is 16"));
  });
}

TEST(Borders, EdgesAndCornersHaveOneOwnerAndALeaverIsHeldOrWrapped) {
  const double last = std::nextafter(1024.0, 0.0);
  for (const auto& [edges, x] : {std::pair{Edges::clamp, 1024.0}, {Edges::wrap, 1.0}}) {
    Game game{{.edges = edges, .bounds = square.bounds}};
    game.on_start([&](Start start) {
      for (const Position& place : {Position{0, 0}, {512, 0}, {512, 512}}) start.spawn(place);
      start.spawn(Position{last, last}, Red{});
    });
    game.system("leave", [](Query<Position, Red> leavers) {
      for (auto [leaver, position] : leavers) position.x = 1025;
    });
    on_each_layout([&](RunOptions options) {
      World world{game, options};
      EXPECT_EQ((only<Position, Red>(world)), (Position{last, last}));
      for (int tick = 1; tick <= 3; ++tick) {
        world.step();
        EXPECT_THAT(ids_of<>(world), SizeIs(4));
        EXPECT_EQ((only<Position, Red>(world)), (Position{x, last}));
      }
    });
  }
}

TEST(Order, ChildrenWithANewComponentGetTheSameIdsAndUpdatesOnAnyNumberOfThreads) {
  Game game{square};
  game.on_start([](Start start) {
    for (int parent = 0; parent < 1000; ++parent) start.spawn(Position{1.0 * parent, 1.0 * parent}, Red{});
  });
  game.system("breed", [](Query<const Position, Red> parents, const Time& time) {
    parents.parallel_each([&](Entity parent, const Position& position) {
      if (time.tick == 10) parent.spawn(position, Count{3});
    });
  });
  game.system("double", [](Query<Count> all) { all.each([](Entity, Count& count) { count.value *= 2; }); });
  game.system("add one", [](Query<Count> all) { all.each([](Entity, Count& count) { ++count.value; }); });
  World reference{game, one_cell};
  reference.step(11);
  EXPECT_THAT(values_of<Count>(reference), AllOf(SizeIs(1000), Each(7)));
  for (const int threads : {1, 2, 8}) {
    World world{game, {.threads = threads, .cells = 4}};
    world.step(11);
    EXPECT_EQ(world.entities(), reference.entities());
    EXPECT_EQ(world.state_hash(), reference.state_hash());
  }
}

TEST(Ids, TheIdOfADespawnedEntityStaysDeadAndIsNeverUsedAgain) {
  Game game{square};
  game.on_start([](Start start) { start.spawn(Position{}, Link{start.spawn(Position{}, Count{})}); });
  game.system("breed", [](Query<With<Link>> parents) {
    for (auto [parent] : parents) {
      for (int child = 0; child < 10'000; ++child) parent.spawn(Position{}, Count{});
    }
  });
  game.system("die",
              [](Query<With<Count>> children) { children.each([](Entity child) { child.despawn(); }); });
  game.system("write through", [](Query<const Link> parents, Query<Count> children, const Time& time) {
    for (auto [parent, link] : parents) {
      const auto child = children.local(link.to);
      if (child && time.tick > 1) child->get<Count>().value = 5;
      EXPECT_EQ(child.has_value(), time.tick == 1);
    }
  });
  World world{game, one_cell};
  const EntityId kept = only<Link>(world).to;
  std::vector<EntityId> all{kept};
  for (int tick = 1; tick <= 10; ++tick) {
    world.submit({.bytes = edit::set(kept, Count{5})});
    world.step();
    EXPECT_FALSE(world.alive(kept));
    world.each<const Count>([&](EntityId id, const Count& count) {
      if (count.value == 0) all.push_back(id);
    });
  }
  std::ranges::sort(all);
  EXPECT_EQ(std::ranges::adjacent_find(all), all.end());
  EXPECT_EQ(all.size(), 100'001U);
}

/// The red entity counts ticks and gets a bad position in tick 5. The other, over a border, logs its count.
Game game_that_writes(double bad) {
  Game game{square};
  game.on_start([](Start start) {
    start.spawn(Position{511, 100}, Count{}, Red{});
    start.spawn(Position{513, 100}, Log{});
  });
  game.system("watch", [](Query<Log> watchers, Near<const Count> near) {
    for (auto [watcher, log] : watchers) {
      for (auto [id, offset, count] : near.seen_by(watcher)) log.values.push_back(count.value);
    }
  });
  game.system("stumble", [bad](Query<Position, Count, Red> movers, const Time& time) {
    for (auto [mover, position, count] : movers) {
      ++count.value;
      position.y = time.tick == 5 ? bad : position.y + 1;
      if (time.tick == 5) mover.remove<Red>();
    }
  });
  game.system("innocent",
              [](Query<Position> all) { all.each([](Entity, Position& position) { ++position.z; }); });
  return game;
}

constexpr std::array not_finite{std::numeric_limits<double>::quiet_NaN(), HUGE_VAL, -HUGE_VAL};

TEST(BadPositions, EndTheRunWithAnErrorThatNamesTheTickSystemAndEntity) {
  for (const double bad : not_finite) {
    on_each_layout([&](RunOptions options) {
      World world{game_that_writes(bad), options};
      const EntityId mover = ids_of<Red>(world).at(0);
      EXPECT_THAT(
          error_from<Error>([&] { world.step(10); }),
          AllOf(StartsWith("tick 5, system 'stumble', entity " + to_string(mover)), EndsWith("not finite")));
      EXPECT_THAT(error_from<UsageError>([&] { world.step(); }), HasSubstr("tick 5 did not finish"));
    });
  }
}

TEST(BadPositions, InAServingWorldTheEntityKeepsItsLastGoodStateAndIsSetAside) {
  for (const double bad : not_finite) {
    on_each_layout([&](RunOptions options) {
      options.on_fault = OnFault::set_aside;
      World world{game_that_writes(bad), options};
      const EntityId mover = ids_of<Red>(world).at(0);
      std::vector<Fault> faults;
      world.subscribe({},
                      [&](const auto& frame) { std::ranges::copy(frame->faults, back_inserter(faults)); });
      world.step(10);
      EXPECT_THAT(faults, ElementsAre(FieldsAre(mover, "stumble", EndsWith("not finite"), UserId{},
                                                Fault::Cost::set_aside)));
      EXPECT_EQ((only<Position, Red, SetAside>(world)), (Position{511, 104, 4}));
      EXPECT_EQ((only<Count, SetAside>(world).value), 4);
      EXPECT_THAT(only<Log>(world).values, ElementsAre(0, 1, 2, 3, 4));
      EXPECT_EQ(only<Position>(world).z, 10);
    });
  }
}

TEST(Precision, SmallStepsAndOffsetsAreExactFarFromTheOrigin) {
  Game game{{.edges = Edges::clamp, .bounds = {.max = {1 << 24, 1 << 24}}}};
  game.on_start([](Start start) {
    start.spawn(Position{10'000'000, 5}, Red{});
    start.spawn(Position{10'000'000, 5}, Count{});
  });
  game.system("creep", [](Query<Position, Red> movers) {
    for (auto [mover, position] : movers) position += Vec2{1.0F / 1024, 0};
  });
  game.system("measure", [](Query<Count> posts, Near<Red> near, const Time& time) {
    for (auto [post, exact] : posts) {
      for (auto [id, offset] : near.seen_by(post)) {
        exact.value += offset.x * 1024 == static_cast<float>(time.tick - 1) ? 1 : 0;
      }
    }
  });
  World world{game, {.threads = 1, .split_above = 1}};
  world.step(1024);
  EXPECT_EQ((only<Position, Red>(world).x), 10'000'001);
  EXPECT_EQ(only<Count>(world).value, 1024);
}

TEST(Precision, MotionIsTheSameWhenTheTickPassesTwoToThe32) {
  Game game{square};
  game.on_start([](Start start) { start.spawn(Position{507, 1}, Count{}); });
  game.system("walk", [](Query<Position, Count> walkers, const Time& time) {
    for (auto [walker, position, whole_seconds] : walkers) {
      position += Vec2{1, 0} * time.step;
      whole_seconds.value += time.seconds == std::floor(time.seconds) ? 1 : 0;
    }
  });
  constexpr std::uint64_t late = (std::uint64_t{1} << 32U) - 100;
  World young{game, four_cells};
  World old{game, {.start_tick = late, .threads = 1, .cells = 4}};
  for (int tick = 1; tick <= 200; ++tick) {
    young.step();
    old.step();
    ASSERT_EQ(only<Position>(old), only<Position>(young));
  }
  EXPECT_EQ(old.tick(), late + 200);
  EXPECT_NEAR(only<Position>(old).x, 517, 1e-5);
  EXPECT_EQ(only<Count>(old).value, 10);
}

}  // namespace
}  // namespace shardless::test
