// Messages to clients, from the world and from gateway hooks.

#include "gateway/fixture.hpp"

namespace shardless::echo_game {
namespace {

using ServerMessages = GatewayTest;

TEST_F(ServerMessages, ReachOneUserTheViewersATopicsSubscribersOrEveryone) {
  open({.run = {.cells = 4, .workers = 2}, .gateways = 2});
  TestClient& speaker = join(1);
  TestClient& neighbour = join(2, {.gateway = 1});
  TestClient& member = join(30, {.gateway = 1});
  TestClient& friend_far_away = join(35);
  TestClient& spectator = join(first_spectator);
  member.client.send(Command{Command::join_guild});
  rehearsal->step(5);
  for (const Command command : {Command{Command::tell_all, 1},
                                {Command::tell_user, 35},
                                {Command::tell_viewers, 2},
                                {Command::tell_guild, 3},
                                {Command::tell_user, 100},
                                {Command::tell_user, 77},
                                {Command::tell_all, 4}})
    speaker.client.send(command);
  rehearsal->step(5);
  EXPECT_THAT(speaker.news[1], ElementsAre(1, 2, 4));
  EXPECT_THAT(neighbour.news[1], ElementsAre(1, 2, 4));
  EXPECT_THAT(member.news[1], ElementsAre(1, 3, 4));
  EXPECT_THAT(friend_far_away.news[1], ElementsAre(1, 35, 4));
  EXPECT_THAT(spectator.news[1], ElementsAre(1, 100, 4));
}

TEST_F(ServerMessages, AKickComesAfterEarlierMessagesAndEndsTheConnectionForGood) {
  open({.network = {.delay_ms = 30, .loss = 0.2}});
  Client& admin = join(1).client;
  TestClient& rude = join(2);
  admin.send(Command{Command::tell_user, 2});
  admin.send(Command{Command::kick, 2});
  rehearsal->step(200);
  EXPECT_THAT(rude.news[1], ElementsAre(2));
  EXPECT_EQ(rude.client.state(), State::ended);
  EXPECT_EQ(rude.client.problem(), "for rudeness");
  EXPECT_THAT(events_of(2), ElementsAre("connected", "disconnected"));
}

/// Sends as many bytes as a cell says to each user west of x = 15, and kicks user 3.
struct RecordingHooks : GatewayHooks {
  explicit RecordingHooks(Texts& its_events) : events(&its_events) {}

  void on_connect(Relay& relay, UserId user) override {
    events->push_back("in " + std::to_string(user.value));
    relay.send(user, Note{9});
    if (user.value == 3) relay.kick(user, "full house");
  }
  void on_disconnect(Relay& /*relay*/, UserId user) override {
    events->push_back("out " + std::to_string(user.value));
  }
  void on_cell_bytes(Relay& relay, const CellInfo& /*cell*/, std::span<const std::byte> bytes) override {
    for (const UserId user : relay.users()) {
      if (relay.position_of(user).value().x < 15)
        relay.send_bytes(user, Bytes(decode<std::uint32_t>(bytes)), Reliability::reliable);
    }
  }

  Texts* events;
};

TEST_F(ServerMessages, GatewayHooksDecideWhoGetsWhatACellHasWrittenAndDoSoOnceThroughACrash) {
  Texts events;
  open({.keep = kept()}, {.hooks = [&] { return std::make_unique<RecordingHooks>(events); }});
  TestClient& west = join(1);
  Client& east = join(2).client;
  std::vector<std::size_t> sizes;
  west.client.on_bytes([&](Client::ByteView bytes) { sizes.push_back(bytes.size()); });
  east.on_bytes([](Client::ByteView /*bytes*/) { ADD_FAILURE(); });
  for (const std::uint32_t size : {65'536, 65'537, 10}) east.send(Command{Command::tell_gateways, size});
  rehearsal->step(2);
  rehearsal->crash();
  const Client& late = connect(3).client;
  rehearsal->step(100);

  EXPECT_THAT(sizes, ElementsAre(65'536, 10));
  EXPECT_THAT(log, HasSubstr("65537 bytes: ProtocolOptions::max_message is 65536"));
  EXPECT_THAT(west.echoes, ElementsAre(9));
  EXPECT_EQ(late.problem(), "full house");
  EXPECT_THAT(events, ElementsAre("in 1", "in 2", "in 3", "out 3"));
}

}  // namespace
}  // namespace shardless::echo_game
