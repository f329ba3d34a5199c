// What no client of the library would send.

#include "client/replica/replica.hpp"
#include "gateway/raw_session.hpp"

#include <gmock/gmock.h>

namespace shardless::echo_game {
namespace {

using protocol::FromClient;
using testing::HasSubstr;

struct RawClient : testing::Test {
  void SetUp() override {
    session.send(encode(FromClient::ready));
    session.step(5);
  }

  void expect_cut_off(const Bytes& message, const std::string& reason, std::uint64_t taken = 0) {
    session.send(message);
    session.step(10);
    EXPECT_THAT(session.close_reason(), HasSubstr(reason));
    EXPECT_EQ(session.statistics().violations, 1);
    EXPECT_EQ(session.statistics().messages_taken, taken);
  }

  RawSession session;
};

TEST_F(RawClient, IsCutOffForNotANumber) {
  expect_cut_off(session.message(Blip{std::numeric_limits<float>::quiet_NaN()}), "not finite");
}

TEST_F(RawClient, IsCutOffForAnInfinity) {
  expect_cut_off(session.message(Blip{-std::numeric_limits<float>::infinity()}), "not finite");
}

TEST_F(RawClient, IsCutOffForAValueThatEndsEarly) {
  Bytes message = session.message(Blip{});
  message.pop_back();
  expect_cut_off(message, "damaged");
}

TEST_F(RawClient, IsCutOffForBytesAfterTheValue) {
  Bytes message = session.message(Blip{});
  message.emplace_back();
  expect_cut_off(message, "1 bytes too many");
}

TEST_F(RawClient, IsCutOffForATypeThatIsNotDeclared) {
  expect_cut_off(encode(std::pair{FromClient::message, std::uint8_t{4}}), "no client message of type 4");
}

TEST_F(RawClient, IsCutOffForSayingTwiceThatItIsReady) { expect_cut_off(encode(FromClient::ready), "twice"); }

TEST_F(RawClient, IsCutOffForGivingTwoCallsOneNumber) {
  session.send(session.message(Question{}, 5));
  expect_cut_off(session.message(Question{}, 5), "call 5 follows call 5", 1);
}

TEST_F(RawClient, IsCutOffForSwitchingTheCellsOnAndOffWithoutEnd) {
  for (int count = 0; count < 10'000; ++count)
    session.send(encode(std::pair{FromClient::watch_cells, count % 2 == 0}));
  expect_cut_off(encode(std::pair{FromClient::watch_cells, false}), "input_bytes_per_second");
}

TEST_F(RawClient, IsEvictedInTheNextEpochIfItsUserMovedInATickThatItsGatewayMissed) {
  const replication::UserSessionChange move{replication::UserSession{.gateway = 9, .connection = 5}};
  session.live().submit({0, 1, edit::send(background_worker, move)});
  session.step(3);
  const Game same = game();
  const replication::ReplicationSchema schema{same};
  replication::InputSequencer sequencer{schema, session.live().world().tick() + 1};
  sequencer.receive(9, {});
  sequencer.receive(session.gateway().id(), session.gateway().begin_epoch());
  sequencer.take_inputs(session.live().world(), 0);
  EXPECT_THAT(sequencer.acknowledge(session.live().world(), {}).evictions,
              testing::Contains(testing::FieldsAre(UserId{1}, testing::Ne(5), true)));
}

TEST(RateLimiter, CoversWhatPiledUpInASilenceThatTheTokenAllowsAndNoMore) {
  using namespace std::chrono_literals;
  const RawSession session;
  const Game same = game();
  const replication::ReplicationSchema schema{same};
  const Bytes question = session.message(Question{});
  const auto taken_after = [&](Duration silence, Duration timeout) {
    gateway::InputValidator validator{schema, {1}, 1, timeout, {}};
    ByteWriter input;
    for (int count = 0;; ++count) {
      ByteReader in{std::span{question}.subspan(1)};
      try {
        validator.take(false, in, Instant{silence}, input);
      } catch (const InputError&) {
        return count;
      }
    }
  };
  // Two may come in a second.
  EXPECT_EQ(taken_after(0s, 60s), 20);
  EXPECT_EQ(taken_after(40s, 5s), 20);
  EXPECT_EQ(taken_after(40s, 60s), 90);
}

TEST(Greeting, AMessageBeforeTheClientIsReadyEndsTheConnection) {
  RawSession session;
  session.send(session.message(Note{}));
  session.step(10);
  EXPECT_THAT(session.close_reason(), HasSubstr("out of place"));
  EXPECT_EQ(session.statistics().connections, 0);
}

TEST_F(RawClient, WouldKeepNoHalfReadEntityOfASectionThatEndsEarly) {
  ByteReader in{session.heard.front().second};
  decode<protocol::FromGateway>(in);
  const auto welcome = decode<protocol::Welcome>(in);
  const auto schema = protocol::WireSchema::read(in);
  std::size_t whole_ones = 0;
  for (const auto& [is_section, bytes] : session.heard) {
    for (std::size_t size = 0; is_section && size <= bytes.size(); ++size) {
      client_side::Replica replica{welcome, schema, protocol(), 0};
      try {
        replica.apply(std::span{bytes}.first(size), {});
      } catch (const InputError&) {
        EXPECT_LT(size, bytes.size());
      }
      for (const RemoteEntity& entity : replica.entities()) {
        EXPECT_NEAR(entity.smooth<Position>().value().x, 10, 0.01);
        ++whole_ones;
      }
    }
  }
  EXPECT_GT(whole_ones, 0);
}

}  // namespace
}  // namespace shardless::echo_game
