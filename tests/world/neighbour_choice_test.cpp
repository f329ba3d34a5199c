#include <map>

#include "support.hpp"

namespace shardless::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Gt;
using testing::Lt;

/// Red entities on a wrapping lattice, where each has four neighbours at the same distance.
Game lattice(int side) {
  const auto length = static_cast<double>(side);
  Game game{{.edges = Edges::wrap, .bounds = {.max = {length, length}}, .reach = 4}};
  return game.on_start([=](Start start) {
    for (int place = 0; place < side * side; ++place) {
      const int row = place / side;
      start.spawn(Position{1.0 * (place % side), 1.0 * row}, Score{}, Link{});
    }
  });
}

int direction_of(Vec2 offset) { return static_cast<int>(offset.x + (2 * offset.y)); }

template <class Key>
std::vector<int> tallied(const std::vector<Key>& keys) {
  std::map<Key, int> counts;
  for (const Key& key : keys) ++counts[key];
  std::vector<int> all;
  all.reserve(counts.size());
  for (const auto& [key, count] : counts) all.push_back(count);
  return all;
}

TEST(NeighbourChoice, APickFavoursNoDirection) {
  Game game = lattice(60);
  game.component<Link>().system("pick", [](Query<Score> all, Near<> near) {
    for (auto [entity, score] : all)
      score.value = direction_of(std::get<Vec2>(near.within(entity, 1).pick(entity.random()).value()));
  });
  World world{game, one_cell};
  world.step();
  EXPECT_THAT(tallied(values_of<Score>(world)), AllOf(testing::SizeIs(4), Each(AllOf(Gt(800), Lt(1000)))));
}

TEST(NeighbourChoice, ATieForTheNearestFavoursNoDirectionAndNoId) {
  Game game = lattice(60);
  game.system("choose", [](Query<Score, Link> all, Near<> near) {
    for (auto [entity, score, link] : all) {
      const auto [id, offset] = near.nearest(entity, 4).value();
      score.value = direction_of(offset);
      link.to = id;
    }
  });
  World world{game, one_cell};
  world.step();
  EXPECT_THAT(tallied(values_of<Score>(world)), AllOf(testing::SizeIs(4), Each(AllOf(Gt(800), Lt(1000)))));
  int low = 0;
  world.each<const Link>([&](EntityId, const Link& link) { low += link.to.value < (1ULL << 63U) ? 1 : 0; });
  EXPECT_THAT(low, AllOf(Gt(1650), Lt(1950)));
}

TEST(NeighbourChoice, TheNearestComeInOrderAndOnlyFromWithinTheRadius) {
  Game game{square};
  game.component<Red>().on_start([](Start start) {
    start.spawn(Position{511, 511}, Log{});
    for (const int distance : {7, -2, 12, 5, -9})
      start.spawn(Position{511.0 + distance, 511}, Count{distance});
  });
  game.system("list", [](Query<Log> all, Near<const Count> near) {
    for (auto [entity, log] : all) {
      for (const auto& [radius, count] : {std::pair{16.0, 3U}, {9.0, 100U}, {16.0, 0U}, {1.9, 2U}}) {
        for (auto [id, offset, other] : near.nearest(entity, radius, count))
          log.values.push_back(other.value);
        log.values.push_back(near.nearest(entity, radius) ? 0 : 99);
      }
      if (!near.within(entity, 1).pick(entity.random())) log.values.push_back(-99);
    }
  });
  on_each_layout([&](RunOptions options) {
    World world{game, options};
    world.step();
    EXPECT_THAT(only<Log>(world).values, ElementsAre(-2, 5, 7, 0, -2, 5, 7, -9, 0, 0, 99, -99));
  });
}

TEST(NeighbourChoice, TheNearestIsRightInAClumpAndFarFromIt) {
  Game game{square};
  game.on_start([](Start start) {
    Random random = start.random();
    for (int made = 0; made < 3000; ++made) {
      const double spread = made % 10 == 0 ? 200 : 0.3;
      start.spawn(Position{512 + random.uniform(-spread, spread), 512 + random.uniform(-spread, spread)},
                  Score{});
    }
  });
  game.system("compare", [](Query<Score> all, Near<> near) {
    for (auto [entity, score] : all) {
      float least = HUGE_VALF;
      for (auto [id, offset] : near.within(entity, 16)) least = std::min(least, dot(offset, offset));
      const auto nearest = near.nearest(entity, 16);
      score.value =
          least == (nearest ? dot(std::get<Vec2>(*nearest), std::get<Vec2>(*nearest)) : HUGE_VALF) ? 1 : 0;
    }
  });
  World world{game, one_cell};
  world.step();
  EXPECT_THAT(values_of<Score>(world), Each(1));
}

}  // namespace
}  // namespace shardless::test
