#include "world/support.hpp"

namespace shardless::test {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

bool overlap(const Box& one, const Box& other) {
  return one.min.x <= other.max.x && other.min.x < one.max.x && one.min.y <= other.max.y &&
         other.min.y < one.max.y;
}

Game crowd() {
  Game game{square};
  game.on_start([](Start start) {
    for (int index = 0; index < 1024; ++index)
      start.spawn(Position{32.0 * (index % 32), double(index)}, Count{});
  });
  game.system("wander", [](Query<Position> all) {
    for (auto [entity, position] : all) position += 20.0F * entity.random().direction2();
  });
  game.layer("beside").system("count", [](Query<Count> all) {
    for (auto [entity, held] : all) ++held.value;
  });
  return game;
}

TEST(WholeRegions, NoBorderCutsOneOnAnyLayoutAndTheResultIsTheSame) {
  constexpr Box region{{100, 100}, {300, 200}};
  const auto cells_in_region = [&](const std::vector<CellInfo>& cells) {
    return std::ranges::count_if(cells, [&](const CellInfo& cell) { return overlap(cell.bounds, region); });
  };
  for (const RunOptions& options :
       {RunOptions{.threads = 1, .split_above = 16}, RunOptions{.threads = 1, .cells = 64},
        RunOptions{.threads = 1, .workers = 3, .shuffle = 5}}) {
    World cut{crowd(), options};
    World whole{crowd().keep_whole(region), options};
    std::ptrdiff_t most_pieces = 0;
    std::size_t most_cells = 0;
    for (int tick = 1; tick <= 30; ++tick) {
      cut.step();
      whole.step();
      ASSERT_EQ(cells_in_region(whole.cells()), 1);
      ASSERT_EQ(cells_in_region(whole.cells("beside")), 1);
      most_pieces = std::max(most_pieces, cells_in_region(cut.cells()));
      most_cells = std::max(most_cells, whole.cells().size());
    }
    EXPECT_GT(most_pieces, 1);
    EXPECT_GT(most_cells, 8U);
    EXPECT_EQ(whole.state_hash(), cut.state_hash());
  }
}

TEST(WholeRegions, OneAcrossTheMiddleOfTheWorldLeavesOneCell) {
  World world{crowd().keep_whole({{510, 0}, {514, 4}}), four_workers};
  world.step(3);
  EXPECT_THAT(world.cells(), ElementsAre(Field(&CellInfo::entities, 1024U)));
}

TEST(WholeRegions, ABoxThatIsInsideOutIsRefused) {
  const Game game = crowd().keep_whole({{5, 0}, {1, 1}});
  EXPECT_THAT(error_from<UsageError>([&] { World{game, one_cell}; }), HasSubstr("runs from 5 to 1 along x"));
}

}  // namespace
}  // namespace shardless::test
