// The hello example as a cluster, whose workers and gateways come and go.

#if defined(HELLO_PROGRAM) && defined(WITH_NATS)

#include "gateway/hello_fixture.hpp"
#include "support/nats_servers.hpp"
#include "transport/udp/udp_socket.hpp"

namespace hello {
namespace {

TEST_F(Hello, OnTwoWorkersOutlivesAWorkerTheCoordinatorAndThenTheGateway) {
  const nats::ReservedPort http;
  const std::uint16_t udp = transport::UdpSocket{protocol::Address::parse("127.0.0.1:0")}.address().port;
  Process& launcher =
      start({"--workers", "2", "--cells", "4", "--lease", "2", "--recovery-seconds", "0.1", "--report", "-"},
            {"--port", std::to_string(udp), "--http-port", std::to_string(http.number())});
  join_both_ways(endpoints_of(launcher));
  for (const std::string role : {"worker 1 of 2", "coordinating epoch"}) {
    talk_until("two workers", [&] {
      return log().find("worker 1 of 2 in epoch " + last_between(log(), "gateway of epoch ", ',')) !=
             std::string::npos;
    });
    const std::string epoch = last_between(log(), "gateway of epoch ", ',');
    const int victim = last_to_say(role);
    ASSERT_GT(victim, 0);
    for (Player& player : players) player.say();
    kill(victim, SIGKILL);
    talk_until("another epoch", [&] { return last_between(log(), "gateway of epoch ", ',') != epoch; });
    expect_only_pauses();
  }
  const int gateway = last_to_say("gateway of epoch");
  ASSERT_GT(gateway, 0);
  kill(gateway, SIGKILL);
  expect_reconnection();
  EXPECT_EQ(stop(launcher).number("entities"), 2);
}

class HelloOnNats : public Hello {
 protected:
  Process& start_as(const std::string& role, const Words& flags = {"--lease", "2"}) {
    return start(joined(
        {"--cluster", servers_.address(), "--role", role, "--key-file", key_file, "--cells", "4"}, flags));
  }

  void talk_until_gateway_says(const Process& gateway, const std::string& text) {
    talk_until(text,
               [&] { return last_between(gateway.errors(), "gateway of epoch ", '\n').ends_with(text); });
  }

 private:
  NatsServers servers_;
};

TEST_F(HelloOnNats, AJoinAndADrainAreOnlyPausesToTheClientsOfTwoGateways) {
  Process& first = start_as("worker");
  Process& gateway = start_as("gateway");
  const std::array gateways{endpoints_of(gateway), endpoints_of(start_as("gateway"))};
  for (const std::uint64_t user : {1, 2})
    join({.tickets = [=, this] { return ticket(user, gateways.at(user - 1), user == 2); }});
  start_as("worker");
  talk_until_gateway_says(gateway, "with 2 workers");
  first.send_signal(SIGTERM);
  talk_until_gateway_says(gateway, "with 1 worker");
  expect_only_pauses();
  EXPECT_THAT(first.wait(), Succeeded());
  gateway.send_signal(SIGTERM);
  EXPECT_THAT(gateway.wait(), Succeeded());
  EXPECT_THAT(gateway.errors(),
              HasSubstr("connections 1, messages_taken " + std::to_string(players.front().said.size())));
}

TEST_F(HelloOnNats, ClientsMoveFromAKilledGatewayToAnother) {
  start_as("worker");
  Process& doomed = start_as("gateway");
  const std::array gateways{endpoints_of(doomed), endpoints_of(start_as("gateway"))};
  const auto chosen = std::make_shared<std::atomic<std::size_t>>(0);
  for (const std::uint64_t user : {1, 2})
    join({.tickets = [=, this] { return ticket(user, gateways.at(*chosen), user == 2, 4); }});
  talk_until();
  *chosen = 1;
  doomed.send_signal(SIGKILL);
  expect_reconnection();
}

using HelloOnNatsSlowly = HelloOnNats;

TEST_F(HelloOnNatsSlowly, AStalledGatewayHoldsUpNeitherTicksNorSnapshotsAndMissesNothing) {
  // Every few ticks take a snapshot, and wait for the one before.
  const Words flags{"--lease", "10", "--recovery-seconds", "0.001", "--keep-snapshots", "1000"};
  Process& first = start_as("worker", flags);
  Process& stalled = start_as("gateway", flags);
  const std::array gateways{endpoints_of(stalled), endpoints_of(start_as("gateway", flags))};
  for (const std::uint64_t user : {1, 2})
    join({.tickets = [=, this] { return ticket(user, gateways.at(user - 1)); }});
  stalled.send_signal(SIGSTOP);
  until("more ticks", [&, goal = players.back().client.tick() + 20] {
    for (Player& player : players) player.say();
    return players.back().client.tick() >= goal;
  });
  start_as("worker", flags);
  until("the next epoch", [&] { return first.errors().find("with 2 workers") != std::string::npos; });
  stalled.send_signal(SIGCONT);
  talk_until_gateway_says(stalled, "with 2 workers");
  expect_only_pauses();
  EXPECT_THAT(log(), Not(HasSubstr("a gateway has gone")));
}

TEST_F(HelloOnNatsSlowly, AGatewayThatWasPausedPastItsLeaseStartsAfreshAndItsClientsComeBack) {
  start_as("worker");
  Process& gateway = start_as("gateway");
  join({.tickets = [this, endpoints = endpoints_of(gateway)] { return ticket(1, endpoints); }});
  talk_until();
  gateway.send_signal(SIGSTOP);
  until("its loss", [&] { return log().find("a gateway has gone") != std::string::npos; });
  gateway.send_signal(SIGCONT);
  expect_reconnection();
}

}  // namespace
}  // namespace hello

#endif
