// How entities get from the world into a gateway.

#include "replication/integer_columns.hpp"
#include "replication/test_server.hpp"

namespace shardless::test {
namespace {

TEST(Publishing, AColumnTakesOnlyTheBytesThatItsWidestNumberNeeds) {
  const auto bytes_each = [](std::uint64_t widest, unsigned bits) {
    std::vector<std::uint64_t> values(replication::batch_rows);
    values.back() = widest;
    ByteWriter out;
    replication::write_integers(values, bits, out);
    ByteReader in{out.bytes()};
    std::vector<std::uint64_t> read(values.size(), 7);
    replication::read_integers(in, bits, read);
    EXPECT_EQ(read, values);
    EXPECT_EQ(in.remaining(), 0U);
    return out.size() / values.size();
  };
  EXPECT_EQ(bytes_each(0, 64), 0U);
  EXPECT_EQ(bytes_each(1, 1), 1U);
  EXPECT_EQ(bytes_each(255, 8), 1U);
  EXPECT_EQ(bytes_each(128, 64), 2U);
  EXPECT_EQ(bytes_each(UINT64_MAX, 64), 1U);
  EXPECT_EQ(bytes_each(std::uint64_t{1} << 63U, 64), 8U);
}

TEST(Publishing, AColumnThatIsTooWideOrCutShortIsRefused) {
  for (const int width : {9, 8}) {
    Bytes bytes(width == 9 ? 19 : 16);
    bytes.front() = static_cast<std::byte>(width);
    ByteReader in{bytes};
    std::array<std::uint64_t, 2> values{};
    EXPECT_THROW(replication::read_integers(in, 64, values), InputError) << width;
  }
}

TEST(Publishing, ScatteredChangesReachTheirOwnEntitiesWhileRowsComeAndGo) {
  TestServer server;
  std::vector<EntityId> ids;
  const auto add = [&] {
    const auto number = static_cast<int>(ids.size());
    ids.push_back(server.spawn(Position{100, 100}, Movement{{number % 3 == 0 ? 0.25 : 0, 0, 0}},
                               Health{number}, Healing{1 + (ids.size() % 7)},
                               Team{1, std::to_string(number)}));
  };
  while (ids.size() < (2 * replication::batch_rows) + 1) add();
  const Player& player = server.join(1);
  for (std::size_t round = 0; round < 10; ++round) {
    server.despawn(ids[round * 20]);
    server.set(ids[(round * 20) + 1], Team{2, "renamed"});
    add();
    server.step();
    EXPECT_EQ(server.differences(player), 0U) << round;
  }
}

TEST(Publishing, ACellThatWasWhollyInViewIsSentOnlyInPartOnceTheViewShrinks) {
  TestServer server;
  const EntityId avatar = server.spawn(Position{10, 10}, avatar_of(1), watching(where::sphere(2000)));
  server.spawn(Position{15, 10}, Movement{{0.01, 0, 0}});
  const EntityId far = server.spawn(Position{200, 200}, Movement{{0.01, 0, 0}});
  const Player& player = server.join(1);
  EXPECT_TRUE(player.sees(far));
  server.set(avatar, watching(where::sphere(20)));
  server.step(40);
  EXPECT_EQ(server.rehearsal.statistics().entities, 2U);
}

}  // namespace
}  // namespace shardless::test
