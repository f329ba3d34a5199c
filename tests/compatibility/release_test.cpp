// What release 0.1 made, opened by this build's libraries.

#include "compatibility/0.1/rules.hpp"
#include "support/temporary_folder.hpp"

#include <shardless/testing/rehearsal.hpp>

#include <gmock/gmock.h>

#include <filesystem>

namespace ferry {
namespace {

class FirstRelease : public ::testing::Test {
 protected:
  LiveWorld open_world() const {
    const std::string copy = folder_.path("world.db");
    std::filesystem::copy_file(RELEASES "/0.1/world.db", copy);
    return {make_game(), {.run = {.threads = 1}, .keep = {.file = copy}}};
  }

 private:
  support::TemporaryFolder folder_;
};

TEST_F(FirstRelease, ItsWorldOpensWithItsEntitiesGlobalsAndTimers) {
  LiveWorld live = open_world();
  const auto count_crates = [&](bool is_open) {
    int count = 0;
    live.world().each<const Crate>(
        [&](EntityId, const Crate& crate) { count += crate.is_open == is_open ? 1 : 0; });
    return count;
  };
  EXPECT_TRUE(live.resumed());
  EXPECT_EQ(live.world().global<Visits>().count, 1U);
  EXPECT_EQ(count_crates(false), crate_count - 1);
  live.step(ticks_to_open);
  EXPECT_EQ(count_crates(true), crate_count - 1);
}

TEST_F(FirstRelease, ItsGamePlaysWithPrediction) {
  Rehearsal rehearsal{make_game(), {.run = {.threads = 1, .cells = 4}, .network = {.delay_ms = 30}}};
  Client& client = rehearsal.connect(UserId{1});
  shooter::Prediction<Stick> prediction{client, make_game()};
  EXPECT_TRUE(rehearsal.step_until([&] {
    prediction.update([] { return Stick{.move = {1, 0}}; });
    return rehearsal.world().get<Position>(client.avatar()).value_or(Position{}).x >= 5;
  }));
  EXPECT_GT(prediction.get<Position>(client.avatar()).value().x,
            rehearsal.world().get<Position>(client.avatar())->x);
}

}  // namespace
}  // namespace ferry
