#include "server/gateways/gateway_mailbox.hpp"

#include <gmock/gmock.h>

namespace shardless::server {
namespace {

class Mailbox : public testing::Test {
 protected:
  Mailbox() { mailbox.open(7, {}); }

  void add_ticks(int count, double seconds_apart, replication::GatewayId gateway = 7) {
    for (; count > 0; --count)
      mailbox.add_tick(gateway, {{.tick = ++tick}, now += from_seconds(seconds_apart)});
  }

  GatewayMailbox mailbox{100};
  std::uint64_t tick = 0;
  Instant now;
};

TEST_F(Mailbox, GivesUpAGatewayThatIsTenSecondsBehindAndKeepsItsPastFromTheNext) {
  add_ticks(100, 0.1);
  EXPECT_EQ(mailbox.gateway(), 7);
  add_ticks(2, 0.1);
  EXPECT_EQ(mailbox.gateway(), 0);
  EXPECT_THAT(mailbox.take_ticks(), testing::IsEmpty());
  mailbox.add_upload({});
  EXPECT_THAT(mailbox.take_uploads().uploads, testing::IsEmpty());

  mailbox.open(9, {});
  add_ticks(1, 0.1);
  add_ticks(1, 0.1, 9);
  EXPECT_EQ(mailbox.take_uploads().uploads.size(), 1);
  const auto ticks = mailbox.take_ticks();
  ASSERT_EQ(ticks.size(), 1);
  EXPECT_EQ(ticks.front().delta.tick, tick);
}

TEST_F(Mailbox, KeepsAGatewayThroughQuickStepsAndThroughASuspendedProcess) {
  add_ticks(1000, 0.001);
  EXPECT_EQ(mailbox.take_ticks().size(), 1000);
  add_ticks(2, 60);
  EXPECT_EQ(mailbox.take_ticks().size(), 2);
}

TEST_F(Mailbox, HasNoRoomPastItsLimitOfUploadsUntilTheWorldTakesThem) {
  while (mailbox.has_room_for_upload()) mailbox.add_upload({});
  EXPECT_EQ(mailbox.take_uploads().uploads.size(), GatewayMailbox::max_uploads);
  EXPECT_TRUE(mailbox.has_room_for_upload());
}

}  // namespace
}  // namespace shardless::server
