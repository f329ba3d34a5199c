// What a gateway tells the inspector of its clients.

#include "gateway/raw_session.hpp"

#include <gmock/gmock.h>

namespace shardless::echo_game {
namespace {

struct ClientSummaries : testing::Test {
  void SetUp() override {
    session.send(encode(protocol::FromClient::ready));
    session.step(5);
  }

  RawSession session;
};

TEST_F(ClientSummaries, ListsAReadyClientOnItsPageAndShowsWhatWaitsForIt) {
  const auto list = session.gateway().clients({}, 10);
  ASSERT_EQ(list.size(), 1);
  EXPECT_EQ(list[0].user, "1");
  EXPECT_TRUE(session.live().world().alive(list[0].avatar));
  EXPECT_EQ(list[0].in_view, 1);
  EXPECT_EQ(list[0].bytes_sent, session.statistics().bytes_sent);
  EXPECT_TRUE(session.gateway().clients({1}, 10).empty());
  EXPECT_TRUE(session.gateway().clients({}, 0).empty());
  EXPECT_FALSE(session.gateway().details({2}));

  session.send(session.message(Note{1, "echo"}));
  std::map<std::string, std::size_t> peaks;
  for (int tick = 0; tick < 5; ++tick) {
    session.step();
    for (const QueueGauge& queue : session.gateway().queues())
      peaks[queue.name] = std::max(peaks[queue.name], queue.size);
  }
  EXPECT_EQ(peaks.at("connections"), 1);
  EXPECT_GT(peaks.at("input_bytes_not_durable"), 0);
  EXPECT_GT(peaks.at("bytes_for_slowest_client"), 4);
}

TEST_F(ClientSummaries, ShowsAClientsInterestAndCountsItsBytesUntilNobodyAsks) {
  const gateway::ClientDetails first = session.gateway().details({1}).value();
  const Interest interest = Interest{}.watch(where::sphere({30, 35}) && !where::box({1, 2, 0}), {.hz = 10});
  session.live().submit({.bytes = edit::set(first.client.avatar, interest)});
  for (int count = 0; count < 8; ++count)
    session.live().submit({.bytes = edit::spawn(Position{20, 5}, Score{255})});
  session.send(session.message(Note{1, "twenty letters, here"}));
  session.step(30);

  const gateway::ClientDetails details = session.gateway().details({1}).value();
  ASSERT_EQ(details.shapes.size(), 2);
  const auto& [sphere, box] = std::tie(details.shapes[0], details.shapes[1]);
  EXPECT_EQ(std::tie(sphere.kind, sphere.centre, sphere.radius, sphere.margin, sphere.hz, sphere.is_negated),
            std::tuple("sphere", Position(10, 0), 30, 5, 10, false));
  EXPECT_EQ(std::tie(box.kind, box.half_sides.y, box.is_negated), std::tuple("box", 2, true));
  EXPECT_EQ(details.entities.size(), 9);
  EXPECT_EQ(std::ranges::count(details.entities, 10, &gateway::SentEntity::hz), 8);
  std::map<std::string, std::uint64_t> bytes;
  for (const auto& [name, count] : details.components) bytes[name] = count;
  // Eight times 255 in 13 bits, and the avatar's own count as a delta.
  EXPECT_NEAR(bytes.at("Score"), 13, 1);
  EXPECT_NEAR(bytes.at("(handles and ids)"), 8 * (64 + 4) / 8.0, 2);
  EXPECT_NEAR(bytes.at("(messages)"), 32, 8);
  EXPECT_LT(bytes.at("(headers)"), details.client.bytes_sent - first.client.bytes_sent);
  EXPECT_NEAR(details.seconds_counted, 1, 0.05);

  session.step(310);
  EXPECT_EQ(session.gateway().details({1}).value().seconds_counted, 0);
}

}  // namespace
}  // namespace shardless::echo_game
