// How users come, go and come back.

#include "gateway/fixture.hpp"

namespace shardless::echo_game {
namespace {

using Sessions = GatewayTest;

TEST_F(Sessions, AUserIsConnectedWithTheTokensDataAndDisconnectedAfterTheLastMessage) {
  Client& client = join(1, {.data = {std::byte{'!'}}}).client;
  const EntityId avatar = client.avatar();
  EXPECT_EQ(client.user(), UserId{1});
  rehearsal->set_network({.delay_ms = 50, .loss = 0.2});
  client.send(Note{7});
  client.disconnect();
  rehearsal->step(200);
  EXPECT_EQ(client.state(), State::ended);
  ASSERT_THAT(events_of(1), ElementsAre("connected!", "7", "disconnected"));
  EXPECT_EQ(entries(1).back().taken_by, avatar);
  EXPECT_EQ(rehearsal->world().size(), 0);
}

TEST_F(Sessions, ATokensDataKeepsItsTrailingZeros) {
  join(1, {.data = {std::byte{7}, {}, {}, {}}});
  until([&] { return !events_of(1).empty(); });
  EXPECT_THAT(events_of(1), ElementsAre(std::string("connected\7\0\0\0", 13)));
}

TEST_F(Sessions, ClientsThatGiveUpWhileTheyConnectAreNotLoggedAsRefused) {
  open({.network = {.delay_ms = 30, .jitter_ms = 30, .loss = 0.3}});
  for (std::uint64_t user = 1; user <= 40; ++user) {
    Client& client = connect(user).client;
    rehearsal->step(user / 4);
    client.disconnect();
  }
  rehearsal->step(200);
  EXPECT_THAT(log, testing::Not(HasSubstr("refused")));
}

TEST_F(Sessions, AUserWhoLeavesAtOnceLeavesNoAvatarBehind) {
  Client& client = connect(1).client;
  client.on_connect([&] { client.disconnect(); });
  rehearsal->step(50);
  EXPECT_THAT(events_of(1), ElementsAre("connected", "disconnected"));
  EXPECT_EQ(rehearsal->world().size(), 0);
}

TEST_F(Sessions, ASecondConnectionTakesTheAvatarOverAndEndsTheFirstOnEitherGateway) {
  for (const std::size_t gateway : {0, 1}) {
    open({.gateways = 2});
    const Client& first = join(1).client;
    const EntityId avatar = first.avatar();
    TestClient& second = join(1, {.gateway = gateway});
    second.client.send(Note{7});
    rehearsal->step(100);
    EXPECT_EQ(first.state(), State::ended);
    EXPECT_EQ(first.problem(), "the user has connected again");
    EXPECT_EQ(second.client.avatar(), avatar);
    EXPECT_THAT(second.echoes, ElementsAre(7));
    EXPECT_THAT(events_of(1), ElementsAre("connected", "reconnected", "7"));
  }
}

TEST_F(Sessions, ASilentUserIsDisconnectedWhenTheConnectionTimesOut) {
  join(1);
  silence(1);
  rehearsal->step(140);
  EXPECT_THAT(events_of(1), ElementsAre("connected"));
  rehearsal->step(20);
  EXPECT_THAT(events_of(1), ElementsAre("connected", "disconnected"));
}

TEST_F(Sessions, AReconnectionAfterASilentDropKeepsTheAvatarAndShowsOnlyWhatIsLeft) {
  Client& client = join(1).client;
  const EntityId avatar = client.avatar();
  std::vector<EntityId> rocks;
  for (int index = 0; index < 10; ++index)
    rocks.push_back(rehearsal->live().submit({.bytes = edit::spawn(Position{1.0 * index, 5}, Score{})}));
  until([&] { return client.entities().size() == 11; });

  // What the old connection sends from now on arrives once there is a new one.
  rehearsal->set_network({.delay_ms = 3000});
  client.send(Note{7});
  for (std::size_t index = 0; index < rocks.size(); ++index)
    rehearsal->live().submit(
        {.bytes = index < 3 ? edit::despawn(rocks[index]) : edit::set(rocks[index], Score{9})});
  rehearsal->step(60);
  rehearsal->set_network({});
  client.reconnect();
  rehearsal->step(300);

  EXPECT_THAT(events_of(1), ElementsAre("connected", "reconnected"));
  EXPECT_EQ(client.avatar(), avatar);
  EXPECT_EQ(rehearsal->world().size(), 8);
  ASSERT_EQ(client.entities().size(), 8);
  for (const EntityId rock : std::span{rocks}.subspan(3))
    EXPECT_EQ(client.find(rock).value().get<Score>().value().notes, 9);
}

TEST_F(Sessions, ADisconnectionAroundAHandoverBetweenWorkersIsHandledOnceAndLeavesNoGhost) {
  const auto ghosts = [&] {
    std::size_t count = 0;
    for (const CellInfo& cell : rehearsal->world().cells()) count += cell.ghosts;
    return count;
  };
  std::set<std::int64_t> offsets;
  for (std::uint64_t delay = 1; delay <= 8; ++delay) {
    open({.run = {.cells = 4, .workers = 2}, .network = {.delay_ms = 50}});
    for (const double place : {195, 205})
      rehearsal->live().submit({.bytes = edit::spawn(Position{place, place}, Score{})});
    Client& client = join(1).client;
    const EntityId avatar = client.avatar();
    const std::size_t ghosts_of_rocks = ghosts();
    rehearsal->live().submit({.bytes = edit::set(avatar, Position{199, 199})});
    rehearsal->step(settling_ticks);
    ASSERT_GT(ghosts(), ghosts_of_rocks);

    const std::uint64_t crossing = rehearsal->world().tick() + delay;
    rehearsal->live().submit({.tick = crossing, .bytes = edit::set(avatar, Position{201, 201})});
    client.disconnect();
    until([&] { return !rehearsal->world().alive(avatar); });
    offsets.insert(static_cast<std::int64_t>(rehearsal->world().tick() - crossing));
    rehearsal->step(2);
    EXPECT_EQ(ghosts(), ghosts_of_rocks);
    rehearsal->step(20);
    EXPECT_EQ(rehearsal->world().size(), 2);
    EXPECT_THAT(events_of(1), ElementsAre("connected", "disconnected"));
  }
  EXPECT_THAT(offsets, testing::IsSupersetOf({-1, 0, 1}));
}

TEST_F(Sessions, TheUsersOfADeadGatewayMoveToAnotherOrAreDisconnectedLater) {
  open({.gateways = 2}, {.reconnect_seconds = 10});
  TestClient& moving = join(1);
  const EntityId avatar = moving.client.avatar();
  join(2);
  silence(2);
  rehearsal->kill_gateway(0);
  rehearsal->step(290);
  EXPECT_EQ(rehearsal->statistics(1).clients, 1);
  EXPECT_THAT(events_of(2), ElementsAre("connected"));
  moving.client.send(Note{7});
  rehearsal->step(20);
  EXPECT_EQ(moving.client.avatar(), avatar);
  EXPECT_THAT(moving.echoes, ElementsAre(7));
  EXPECT_THAT(events_of(1), ElementsAre("connected", "reconnected", "7"));
  EXPECT_THAT(events_of(2), ElementsAre("connected", "disconnected"));
}

TEST_F(Sessions, AfterTheWholeServerHasDiedItsUsersComeBackOrAreDisconnected) {
  open({.keep = kept()});
  const EntityId avatar = join(1).client.avatar();
  join(2);
  rehearsal->live().flush();
  open({.keep = kept()}, {.reconnect_seconds = 2});
  EXPECT_EQ(join(1).client.avatar(), avatar);
  rehearsal->step(70);
  EXPECT_THAT(events_of(1), ElementsAre("connected", "reconnected"));
  EXPECT_THAT(events_of(2), ElementsAre("connected", "disconnected"));
}

TEST_F(Sessions, AClientWithNoGatewayGivesUpWithTheReason) {
  open();
  rehearsal->kill_gateway(0);
  const Client& client = connect(1, {.options = {.patience_seconds = 2}}).client;
  until([&] { return client.state() == State::ended; });
  EXPECT_EQ(client.problem(), "no connection within 2 s: no gateway runs");
}

}  // namespace
}  // namespace shardless::echo_game
