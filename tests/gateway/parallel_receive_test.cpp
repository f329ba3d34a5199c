#include "gateway/fixture.hpp"
#include "gateway/raw_session.hpp"
#include "support/polling.hpp"
#include "transport/udp/udp_socket.hpp"

namespace shardless::echo_game {
namespace {

/// A gateway on four threads and four sockets, and enough clients for it to use them.
struct ParallelReceive : testing::Test, protocol::Link::Handler {
  static constexpr std::size_t client_count = 300;

  ParallelReceive() {
    gateway_link.add(gateway);
    while (clients.size() < client_count) {
      const UserId user{first_spectator + clients.size()};
      clients.emplace_back(transport::mint_token({user, socket.address().text()}, listen_config.key, date),
                           std::make_unique<transport::UdpSocket>(loopback), now,
                           transport::link_options({}));
      clients.back().link().send(protocol::LinkChannel::reliable, encode(protocol::FromClient::ready));
    }
  }

  void step() {
    for (transport::ClientConnection& client : clients) client.write(now);
    gateway.receive(now, date);
    live.step();
    gateway.send(now);
    now += std::chrono::milliseconds{33};
    for (transport::ClientConnection& client : clients) client.receive(now, *this);
  }

  [[nodiscard]] bool step_until(const std::function<bool()>& holds) {
    return support::eventually([&] {
      step();
      return holds();
    });
  }

  void on_open() override { ++opened; }
  void on_message(protocol::LinkChannel /*channel*/, ByteView /*bytes*/) override {}
  bool on_state(std::uint64_t /*packet*/, ByteView /*bytes*/) override { return true; }

  std::size_t opened = 0;
  Instant now{std::chrono::seconds{1}};
  protocol::UnixTime date = RawSession::date + std::chrono::seconds{1};
  protocol::Address loopback = protocol::Address::parse("127.0.0.1:0");
  Game echo = game();
  replication::ReplicationSchema schema{echo};
  transport::UdpSocket socket{loopback, {.least_sockets = 4}};
  gateway::ListenConfig listen_config{.sockets = {&socket},
                                      .key = protocol::random_key(),
                                      .public_addresses = {socket.address()},
                                      .threads = 4};
  gateway::Gateway gateway{schema, listen_config, 7, RawSession::date};
  gateway::LocalGatewayLink gateway_link{schema, [this] { return now; }};
  LiveWorld live = LiveWorldAccess::open(echo, {.run = {.threads = 1}}, nullptr, &gateway_link);
  std::deque<transport::ClientConnection> clients;
};

TEST_F(ParallelReceive, EachClientsInputsReachTheWorldInOrderAndABadOneEndsOnlyItsSender) {
  constexpr std::uint32_t notes = 10;
  ASSERT_TRUE(
      step_until([&] { return opened == client_count && gateway.statistics().clients == client_count; }));
  Texts expected;
  for (std::uint32_t number = 0; number < notes; ++number) {
    ByteWriter message = protocol::begin_message(protocol::FromClient::message);
    message.count(protocol::find_type(schema.schema().from_clients, detail::type_name<Note>()).value());
    encode(message, Note{number});
    for (transport::ClientConnection& client : clients)
      client.link().send(protocol::LinkChannel::reliable, message.bytes());
    expected.push_back(std::to_string(number));
    if (number % 2 == 0) step();
  }
  clients.front().link().send(protocol::LinkChannel::reliable, encode(protocol::FromClient::ready));

  std::map<std::uint64_t, Texts> logged;
  ASSERT_TRUE(step_until([&] {
    logged.clear();
    std::size_t count = 0;
    for (const Entry& entry : live.world().global<EventLog>().entries) {
      if (std::isdigit(entry.event.front()) == 0) continue;
      logged[entry.user.value].push_back(entry.event);
      ++count;
    }
    return count >= notes * client_count && gateway.statistics().violations != 0;
  }));
  EXPECT_THAT(logged, testing::AllOf(testing::SizeIs(client_count),
                                     testing::Each(testing::Pair(testing::_, expected))));
  EXPECT_EQ(gateway.statistics().messages_taken, notes * client_count);
  EXPECT_EQ(gateway.statistics().clients, client_count - 1);
}

}  // namespace
}  // namespace shardless::echo_game
