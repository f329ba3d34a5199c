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

TEST(DeferredChanges, SpawningAComponentThatTheGameDoesNotKnowSaysHowToAddIt) {
  Game game;
  game.on_start([](Start start) { start.spawn(Score{}); });
  EXPECT_THAT(error_from<UsageError>([&] { World{game}; }), HasSubstr("add game.component<Score>()"));
}

}  // namespace
}  // namespace shardless::test
