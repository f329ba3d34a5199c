// Singletons and assets.

#include "world/small_games.hpp"

namespace shardless::test {
namespace {

using namespace testing;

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

}  // namespace
}  // namespace shardless::test
