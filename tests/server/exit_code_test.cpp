#include "server/walkers.hpp"

namespace support {
namespace {

using testing::HasSubstr;
using Failing = WalkersTest;

TEST_F(Failing, ASystemsMistakeNamesTheTickSystemAndEntity) {
  const std::string place = "walkers: tick 5, system 'walk', entity " + first_walker() + ": ";
  EXPECT_THAT(walkers({"--ticks", "9", "--mishap", "throw"}), Failed(place + "tripped\\nand fell"));
  EXPECT_THAT(walkers({"--ticks", "9", "--mishap", "nan", "--report", "r.json"}), Failed(place));
  EXPECT_FALSE(folder.has("r.json"));
}

TEST_F(Failing, BadInputThatTheGameFindsExitsWithTwo) {
  EXPECT_THAT(one_tick({"--mishap", "bad-input"}), Refused("walkers: the map is torn"));
}

TEST_F(Failing, AMistakeInTheGamesOptionsExitsWithOne) {
  EXPECT_THAT(one_tick({"--tick-hz", "1e-10"}), Failed("WorldOptions::tick_hz is 1e-10"));
}

TEST_F(Failing, AFailureAfterTheLastTickStillLeavesTheReport) {
  const Finished finished = one_tick({"--mishap", "bad-finish", "--report", "-"});
  EXPECT_EQ(finished.exit_code, 1);
  EXPECT_THAT(finished.errors, testing::EndsWith("walkers: the diary is lost\n"));
  EXPECT_EQ(Report{finished.output}.number("result/steps"), 64);
}

TEST_F(Failing, AFullDiskIsAFailure) {
  const Finished finished = one_tick({"--report", "/dev/full"});
  EXPECT_EQ(finished.exit_code, 1);
  EXPECT_THAT(finished.errors, HasSubstr("cannot write the report to /dev/full: No space left on device"));
}

}  // namespace
}  // namespace support
