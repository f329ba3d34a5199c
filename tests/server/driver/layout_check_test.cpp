#include "server/walkers.hpp"

namespace support {
namespace {

using testing::HasSubstr;
using CheckLayouts = WalkersTest;

TEST_F(CheckLayouts, PassesAGameThatKeepsThePromiseAndChangesNoResult) {
  const Finished finished = walkers({"--ticks", "50", "--check-layouts", "--report", "-"});
  ASSERT_THAT(finished, Succeeded());
  EXPECT_THAT(finished.errors, HasSubstr("one cell and many agreed at every tick"));
  const Report seen{finished.output};
  EXPECT_GT(seen.number("handovers"), 0);
  EXPECT_EQ(seen.text("state_hash"), report({"--ticks", "50"}).text("state_hash"));
}

TEST_F(CheckLayouts, NamesTheTickEntityAndFieldAtWhichAGameBreaksThePromise) {
  const Words game{"--ticks", "50", "--mishap", "count-the-cell", "--mishap-tick", "20"};
  const std::string difference =
      "layouts differ at tick 20: entity " + first_walker() + ": Walker.company is 64 with one cell and ";
  for (const char* cells : {"auto", "1", "16"}) {
    EXPECT_THAT(walkers(joined(game, {"--check-layouts", "--cells", cells})), Failed(difference)) << cells;
  }
}

}  // namespace
}  // namespace support
