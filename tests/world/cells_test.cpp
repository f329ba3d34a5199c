// How cells follow the load, and how little a tick does for what does not change. One thread keeps
// measured time out of the balancer's decisions.

#include "world/support.hpp"

namespace shardless::test {
namespace {

using namespace testing;

/// Spreads `side` by `side` entities evenly over `square`.
template <class... Components>
void fill(Start start, int side, const Components&... components) {
  const double gap = 1024.0 / side;
  for (int y = 0; y < side; ++y) {
    for (int x = 0; x < side; ++x) start.spawn(Position{(x + 0.5) * gap, (y + 0.5) * gap}, components...);
  }
}

void count_ticks(Query<Count> all) {
  for (auto [entity, count] : all) ++count.value;
}

Game busy_square(int side) {
  return Game{square}.on_start([side](Start start) { fill(start, side, Count{}); }).system<count_ticks>();
}

/// Steps, and adds up the counts of those ticks.
TickStatistics total_over(World& world, int ticks) {
  TickStatistics total;
  for (int tick = 0; tick < ticks; ++tick) {
    world.step();
    total.splits += world.statistics().splits;
    total.merges += world.statistics().merges;
    total.handovers += world.statistics().handovers;
    total.ghosts_sent += world.statistics().ghosts_sent;
    total.indexed += world.statistics().indexed;
    total.batches += world.statistics().batches;
  }
  return total;
}

void despawn_down_to(World& world, std::size_t size) {
  const std::vector<EntityId> ids = world.entities();
  for (const EntityId id : std::span{ids}.subspan(size)) world.submit({.bytes = edit::despawn(id)});
}

TEST(Cells, AFixedCountCutsTheWorldIntoThatManyAndOneNeverSplits) {
  for (const int cells : {1, 4, 16, 256}) {
    World world{busy_square(32), {.threads = 1, .cells = cells, .split_above = 1}};
    world.step(10);
    EXPECT_THAT(world.cells(), AllOf(SizeIs(cells), Each(Field(&CellInfo::entities, 1024 / cells))));
  }
}

TEST(Cells, SplitAboveTheLimitAndMergeOnlyBelowHalfOfIt) {
  World world{busy_square(10), {.threads = 1, .split_above = 100}};
  EXPECT_EQ(total_over(world, 10).splits, 0U);
  world.submit({.bytes = edit::spawn(Position{}, Count{})});
  EXPECT_EQ(total_over(world, 10).splits, 1U);
  EXPECT_THAT(world.cells(), SizeIs(4));
  despawn_down_to(world, 50);
  EXPECT_EQ(total_over(world, 10).merges, 0U);
  despawn_down_to(world, 49);
  EXPECT_EQ(total_over(world, 10).merges, 1U);
  EXPECT_THAT(world.cells(), ElementsAre(Field(&CellInfo::entities, 49)));
}

TEST(Cells, ALoadThatSwingsInEveryTickDoesNotReshapeThemInEveryTick) {
  Game game{square};
  game.on_start([](Start start) { fill(start, 4, Red{}); });
  game.system("burst", [](Query<const Position, Red> seeds, const Time& time) {
    for (auto [seed, position] : seeds) {
      for (int spark = 0; spark < 10 && time.tick % 2 == 1; ++spark) seed.spawn(position, Blue{});
    }
  });
  game.system("fade", [](Query<Blue> sparks) { sparks.each([](Entity spark) { spark.despawn(); }); });
  World world{game, {.threads = 1, .split_above = 100}};
  EXPECT_THAT(total_over(world, 60).splits, AllOf(Gt(0U), Le(15U)));
}

TEST(Cells, AreSmallWhereTheCrowdIsAndFollowIt) {
  Game game;
  game.on_start([](Start start) { fill(start, 32, Red{}); });
  game.system("migrate", [](Query<Position, Red> herd, const Time& time) {
    for (auto [animal, position] : herd) position.x -= time.tick == 5 ? 1e8 : 0;
  });
  World world{game, {.threads = 1, .split_above = 100}};
  world.step(20);
  EXPECT_THAT(world.cells(), Each(Field(&CellInfo::entities, AllOf(Gt(0U), Le(100U)))));
  EXPECT_THAT(world.cells(), SizeIs(Le(40U)));
  EXPECT_EQ(world.size(), 1024U);
}

TEST(Cells, InThreeDimensionsSplitByHeightUnlessToldNotTo) {
  for (const bool split_height : {true, false}) {
    Game game{{.dimensions = 3,
               .split_height = split_height,
               .edges = Edges::clamp,
               .bounds = {.max = {64, 64, 64}}}};
    game.system<count_ticks>().on_start([](Start start) {
      for (int corner = 0; corner < 8; ++corner) {
        start.spawn(Position{63.0 * (corner & 1), 31.0 * (corner & 2), 15.0 * (corner & 4)}, Count{});
      }
    });
    World world{game, {.threads = 1, .split_above = 2}};
    world.step(3);
    EXPECT_THAT(world.cells(), SizeIs(split_height ? 8 : 4));
  }
}

TEST(Workers, ShareTheLoadEvenlyAndThenLeaveItWhereItIs) {
  World world{busy_square(64), {.threads = 1, .workers = 4, .split_above = 100}};
  world.step(40);
  std::array<std::size_t, 4> entities{};
  for (const CellInfo& cell : world.cells()) entities.at(cell.worker) += cell.entities;
  EXPECT_THAT(entities, Each(AllOf(Ge(900U), Le(1150U))));
  EXPECT_EQ(total_over(world, 40).handovers, 0U);
}

void look_around(Query<Score> watchers, Near<const Count> near) {
  for (auto [watcher, score] : watchers) score.value = static_cast<int>(near.seen_by(watcher).size());
}

TEST(Workers, ExchangeOneBatchForEachPairThatHasSomethingToSay) {
  World world{busy_square(64).system<look_around>(), {.threads = 1, .cells = 64, .workers = 2}};
  world.step(40);
  EXPECT_EQ(world.statistics().batches, 2U);
  EXPECT_EQ(world.statistics().handovers, 0U);
}

TEST(Ghosts, AreSentOnlyForEntitiesNearABorderAndCarryOnlyWhatNeighboursRead) {
  const auto tick_with = [](const Log& unread) {
    Game game{square};
    game.component<Log>().system<count_ticks>().system<look_around>();
    game.on_start([&](Start start) { fill(start, 50, Count{}, unread); });
    World world{game, {.threads = 1, .cells = 4, .workers = 2}};
    world.step(40);
    return world.statistics();
  };
  const TickStatistics light = tick_with({});
  // Two rows and two columns lie along the borders, and the four in the middle also touch a third cell.
  EXPECT_EQ(light.ghosts_sent, (4U * 50) + 4);
  EXPECT_GT(light.batch_bytes, 0U);
  EXPECT_EQ(tick_with({std::vector<int>(100)}).batch_bytes, light.batch_bytes);
}

/// Ten thousand entities that stand still, and `movers` that walk among them.
Game scenery_with(int movers) {
  Game game{square};
  game.on_start([movers](Start start) {
    fill(start, 100, Count{});
    for (int mover = 0; mover < movers; ++mover) start.spawn(Position{200, 20.0 * mover}, Count{}, Score{});
  });
  game.system("walk", [](Query<Position, With<Score>> walkers) {
    for (auto [walker, position] : walkers) ++position.x;
  });
  return game.system<look_around>();
}

TEST(CostFollowsChange, AStillWorldIndexesSendsAndPublishesNothing) {
  Game game{square};
  game.on_start([](Start start) { fill(start, 100, Count{}, Score{}); }).system<look_around>();
  World world{game, {.threads = 1, .cells = 16, .workers = 3}};
  std::size_t changes = 0;
  world.subscribe({.changes = components<Position, Count>()},
                  [&](const auto& frame) { changes = frame->changes.size(); });
  EXPECT_GE(total_over(world, 40).indexed, 10'000U);
  const TickStatistics total = total_over(world, 10);
  EXPECT_THAT((std::array{total.indexed, total.ghosts_sent, total.handovers, total.batches, changes}),
              Each(0U));
}

TEST(CostFollowsChange, AFewMoversAmongStillEntitiesCostOnlyThemselves) {
  World world{scenery_with(10), four_cells};
  std::size_t published = 0;
  world.subscribe({.changes = components<Position>()}, [&](const auto& frame) {
    published = 0;
    for (const ChangedRows& rows : frame->changes) published += rows.ids().size();
  });
  world.step(10);
  // Fewer than 256 still rows, here the cell's ghosts, are not worth setting apart.
  EXPECT_THAT(world.statistics().indexed, AllOf(Ge(10U), Lt(10U + 256)));
  EXPECT_EQ(world.statistics().ghosts_sent, 0U);
  EXPECT_EQ(published, 10U);
  EXPECT_THAT(values_of<Score>(world), Each(Gt(0)));
}

TEST(CostFollowsChange, MovingOneOfManyStillEntitiesIndexesOnlyItsChunkAgainAndAnotherChangeNothing) {
  World world{scenery_with(1), one_cell};
  world.step(10);
  world.submit({.bytes = edit::set(ids_of<Without<Score>>(world).front(), Count{1})});
  world.step(2);
  EXPECT_EQ(world.statistics().indexed, 1U);
  world.submit({.bytes = edit::set(ids_of<Without<Score>>(world).front(), Position{3, 3})});
  world.step(2);
  EXPECT_THAT(world.statistics().indexed, AllOf(Gt(1U), Le(513U)));
}

TEST(CostFollowsChange, WritingAComponentThatNoNeighbourReadsIndexesAndSendsNothing) {
  Game game{square};
  game.on_start([](Start start) { fill(start, 50, Count{}, Score{}); }).system<look_around>();
  World world{game, four_cells};
  world.step(10);
  EXPECT_EQ(world.statistics().indexed + world.statistics().ghosts_sent, 0U);
}

}  // namespace
}  // namespace shardless::test
