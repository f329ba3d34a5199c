// What release 0.1 made, opened by this build's libraries.

#include "client/replica/replica.hpp"
#include "compatibility/0.1/rules.hpp"
#include "support/temporary_folder.hpp"

#include <shardless/testing/rehearsal.hpp>

#include <gmock/gmock.h>
#include <boost/algorithm/hex.hpp>

#include <filesystem>
#include <fstream>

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

TEST_F(FirstRelease, ItsStreamDecodesToItsWorld) {
  std::optional<client_side::Replica> replica;
  std::ifstream stream{RELEASES "/0.1/stream.txt"};
  for (std::string kind, digits; stream >> kind >> digits;) {
    const std::string text = boost::algorithm::unhex(digits);
    ByteReader in{std::as_bytes(std::span{text})};
    if (kind == "section") {
      replica.value().apply(in.raw(in.remaining()), {});
    } else if (decode<protocol::FromGateway>(in) == protocol::FromGateway::welcome) {
      const auto welcome = decode<protocol::Welcome>(in);
      const auto schema = protocol::WireSchema::read(in);
      EXPECT_EQ(protocol::WireSchema::of(protocol()).mismatch(schema), std::nullopt);
      replica.emplace(welcome, schema, protocol(), 0);
    }
  }

  const LiveWorld live = open_world();
  const World& world = live.world();
  ASSERT_EQ(replica.value().entities().size(), world.size());
  for (const RemoteEntity& entity : replica->entities()) {
    EXPECT_EQ(entity.get<Crate>(), world.get<Crate>(entity.id()));
    EXPECT_LT(length(entity.get<Position>().value().xyz() - world.get<Position>(entity.id()).value().xyz()),
              0.023);
    if (const auto turn = world.get<Orientation>(entity.id())) {
      EXPECT_LT(length(entity.get<Orientation>().value().rotate({1, 0, 0}) - turn->rotate({1, 0, 0})), 0.02);
    }
  }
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
