// Tables are freed once they are unused, and others take their indices.

#include "support/tags.hpp"
#include "world/query/local_view.hpp"
#include "world/support.hpp"

namespace shardless::test {
namespace {

using testing::Each;

constexpr int crowd_size = 100;

/// All see each other, across the borders of four cells.
Game tagged_crowd() {
  Game game{square};
  game.component<Count>().component<Score>().on_start([](Start start) {
    for (int index = 0; index < crowd_size; ++index)
      start.spawn(Position{507.5 + (index % 10), 507.5 + std::floor(index / 10.0)}, Count{}, Score{});
  });
  shuffle_tags<Count>(game);
  return game;
}

std::size_t table_indices_in(const World& world) {
  std::size_t count = 0;
  for (const auto& cell : LocalView{world}.cells()) count += cell.store->index_limit();
  return count;
}

TEST(Tables, EverNewSetsOfComponentsNeedABoundedNumber) {
  World world{tagged_crowd(), one_cell};
  world.step(60);
  EXPECT_EQ(world.size(), crowd_size);
  EXPECT_LE(table_indices_in(world), 4 * crowd_size);
}

TEST(Tables, AllGoOnceTheirEntitiesHave) {
  Game game = tagged_crowd();
  game.system("die", [](Query<With<Count>> all, const Time& time) {
    if (time.tick == 5) all.each([](Entity entity) { entity.despawn(); });
  });
  World world{game, one_cell};
  world.step(4);
  EXPECT_GT(table_indices_in(world), crowd_size);
  world.step(80);
  EXPECT_EQ(table_indices_in(world), 0U);
}

TEST(Tables, QueriesNeighboursAndMessagesFindEachEntityOnceWhileTablesComeAndGo) {
  Game game = tagged_crowd();
  game.system("look", [](Query<Count> all, Near<With<BitTag<0>>> odd, Near<Without<BitTag<0>>> even) {
    for (auto [entity, seen] : all) {
      seen.value += static_cast<int>(odd.seen_by(entity).size() + even.seen_by(entity).size());
      entity.send(entity.id(), Link{});
    }
  });
  game.system("listen",
              [](Inbox<Link, Score, With<BitTag<1>>> some, Inbox<Link, Score, Without<BitTag<1>>> rest) {
                for (auto [message, entity, heard] : some) ++heard.value;
                for (auto [message, entity, heard] : rest) ++heard.value;
              });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step(20);
    EXPECT_THAT(values_of<Count>(world), Each(20 * (crowd_size - 1)));
    EXPECT_THAT(values_of<Score>(world), Each(19));
  });
}

TEST(Tables, AnEntityIsFoundByIdAfterTheTableWhereItWasLastFoundHasGone) {
  Game game{square};
  game.component<Red>().on_start([](Start start) { start.spawn(Position{}, Count{7}); });
  game.system("paint", [](Query<With<Count>> all) { all.each([](Entity entity) { entity.add<Red>(); }); });
  World world{game, one_cell};
  const EntityId id = world.entities().front();
  EXPECT_FALSE(world.get<Red>(id));
  world.step(80);
  EXPECT_TRUE(world.get<Red>(id));
}

TEST(RowGroups, KeepOnlyThoseThatHaveRows) {
  Schema schema{"component"};
  const TypeIndex red = schema.add(detail::value_type<Red>);
  const TypeIndex blue = schema.add(detail::value_type<Blue>);
  RowGroups groups{schema};
  groups.group({red});
  groups.group({}).begin_row(EntityId{7});
  groups.group({blue});
  groups.drop_empty();
  ASSERT_EQ(groups.groups().size(), 1U);
  EXPECT_TRUE(groups.group({red}).empty());
  EXPECT_THAT(groups.group({}).ids(), testing::ElementsAre(EntityId{7}));
}

}  // namespace
}  // namespace shardless::test
