// The state hash, random numbers, and worlds side by side.

#include <thread>

#include "world/small_games.hpp"

namespace shardless::test {
namespace {

using namespace testing;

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
