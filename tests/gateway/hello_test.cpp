// One process of the hello example: its carriers, tokens and flags.

#ifdef HELLO_PROGRAM

#include "cluster/processes/certificates.hpp"
#include "gateway/hello_fixture.hpp"
#include "transport/web/web_client.hpp"

#include <absl/strings/escaping.h>

namespace hello {
namespace {

TEST_F(Hello, PlayersByUdpAndWebSocketSeeEachOtherWalkAcrossABorderAndTalk) {
  Process& server = start({"--cells", "16", "--report", "-"});
  join_both_ways(endpoints_of(server));
  Client& walker = players.front().client;
  const auto seen = [&] { return players.back().client.find(walker.avatar()).value(); };
  const double way = seen().get<Position>().value().y < 0 ? 1 : -1;
  until("the crossing", [&] {
    walker.send(Walk{{0, way}});
    return seen().get<Position>().value().y * way > 0.5 &&
           seen().get<Animation>().value().clip == Animation::walk;
  });
  EXPECT_NEAR(std::sin(seen().get<Rotation>().value().radians), way, 0.01);
  EXPECT_EQ(seen().get<Model>().value().name, "knight");
  talk_until();
  players.pop_front();
  until("the walker to go", [&] { return players.back().client.entities().size() == 1; });

  const Report report = stop(server);
  EXPECT_EQ(report.number("gateway/connections"), 2);
  EXPECT_GE(report.number("handovers"), 1);
  until("the goodbye", [&] { return !players.back().is_in(); });
}

TEST_F(Hello, ServesOverIpv6) {
  const Endpoints endpoints = endpoints_of(start({"--bind", "::1"}));
  EXPECT_THAT(endpoints.udp, testing::StartsWith("[::1]:"));
  join_both_ways(endpoints);
  talk_until();
}

TEST_F(Hello, ServesWebSocketOverTlsToThoseWhoTrustItsAuthority) {
  make_certificates(folder);
  const Endpoints endpoints =
      endpoints_of(start({"--key-file", key_file, "--tls-cert", "server.pem", "--tls-key", "server.key"}));
  const TicketSource tickets = [=, this] { return ticket(1, endpoints, true); };
  join({.tickets = tickets, .authorities_file = folder.path("authority.pem")});
  talk_until();
  const Client& wary = players.emplace_back(ClientOptions{.tickets = tickets, .patience_seconds = 0}).client;
  until("the refusal", [&] { return wary.state() == Client::State::ended; });
  EXPECT_THAT(wary.problem(), HasSubstr("certificate"));
}

TEST_F(Hello, TakesOnlyFreshTokensOfItsKeyAndCountsTheRest) {
  for (const char* name : {"right.key", "wrong.key"})
    ASSERT_THAT(run({SHARDLESS_PROGRAM, "key", folder.path(name)}), Succeeded());
  EXPECT_THAT(run({SHARDLESS_PROGRAM, "key", folder.path("right.key")}), Refused("File exists"));
  Process& server = start({"--key-file", "right.key", "--report", "-"});
  const Endpoints endpoints = endpoints_of(server);
  EXPECT_EQ(transport::fetch(endpoints.url + "/token?user=1").status, 403);
  const auto minted = [&](const std::string& key, const std::string& user, const std::string& lifetime) {
    const Finished finished = run({SHARDLESS_PROGRAM, "token", "--key-file", folder.path(key), "--user", user,
                                   "--gateway", endpoints.udp, "--lifetime", lifetime, "--timeout", "100"});
    std::string token;
    EXPECT_TRUE(absl::Base64Unescape(finished.output, &token)) << finished;
    const auto bytes = std::as_bytes(std::span{token});
    return ClientOptions{.tickets = [made = Ticket{{bytes.begin(), bytes.end()}}] { return made; }};
  };
  const ClientOptions brief = minted("right.key", "8", "1");
  const ClientOptions good = minted("right.key", "7", "300");
  const ClientOptions forged = minted("wrong.key", "9", "300");
  const Client& first = join(good).client;
  EXPECT_EQ(first.user(), UserId{7});
  const auto pass = [&](std::uint64_t ticks) {
    until("time to pass", [&, goal = first.tick() + ticks] { return first.tick() > goal; });
  };
  pass(70);
  for (const ClientOptions& options : {brief, good, forged}) players.emplace_back(options);
  pass(30);

  const Report report = stop(server);
  EXPECT_EQ(report.number("gateway/connections"), 1);
  for (const std::string reason : {"expired_token", "replayed_token", "wrong_key"})
    EXPECT_GT(report.number("gateway/packets_dropped/" + reason), 0);
}

TEST_F(Hello, APlayerWhoConnectsAgainKeepsTheAvatarOnEitherCarrier) {
  const Endpoints endpoints = endpoints_of(start({"--key-file", key_file}));
  join({.tickets = [=, this] { return ticket(1, endpoints); }});
  join({.tickets = [=, this] {
    // Longer than the ticks that every user is granted.
    std::this_thread::sleep_for(std::chrono::seconds{1});
    return ticket(2, endpoints, true);
  }});
  talk_until();
  for (Player& player : players) player.client.reconnect();
  expect_reconnection();
  EXPECT_THAT(log(), Not(HasSubstr("refused")));
}

TEST_F(Hello, APlayerWhoseWebSocketDropsIsDisconnectedAfterTheTokensTimeout) {
  const Endpoints endpoints = endpoints_of(start({"--key-file", key_file}));
  const Client& witness = join({.tickets = [=, this] { return ticket(1, endpoints); }}).client;
  const auto is_gone = std::make_shared<std::atomic<bool>>(false);
  Client& leaver =
      join({.tickets = [=, this] { return *is_gone ? Ticket{} : ticket(2, endpoints, true, 2); }}).client;
  *is_gone = true;
  leaver.reconnect();
  const std::uint64_t left = witness.tick();
  until("the avatar to go", [&] { return witness.entities().size() == 1; });
  EXPECT_GE(witness.tick() - left, 2 * witness.tick_hz());
}

TEST_F(Hello, ATokenOfAMinterWhoseClockIsAheadConnectsOnceAlsoAcrossARestart) {
  Process& server = start({"--key-file", key_file});
  const Endpoints endpoints = endpoints_of(server);
  const Ticket early{transport::mint_token({.user = {1}, .gateway = endpoints.udp, .timeout_seconds = 100},
                                           protocol::parse_key(read_key_file(key_file)),
                                           protocol::unix_now() + std::chrono::hours{1})};
  const Client& client = join({.tickets = [=] { return early; }}).client;
  server.wait_for_errors("s ahead of this server's");
  server.send_signal(SIGTERM);
  EXPECT_THAT(server.wait(), Succeeded());
  start({"--key-file", key_file},
        {"--port", endpoints.udp.substr(endpoints.udp.rfind(':') + 1), "--http-port", "0"});
  until("the denial",
        [&] { return client.problem().find("has seen the token before") != std::string::npos; });
  EXPECT_EQ(client.statistics().connections, 1);
}

TEST_F(Hello, HandsOutDevelopmentTokensOnlyForAUserAndToThisMachinesPages) {
  const std::string url = endpoints_of(start({})).url + "/token";
  EXPECT_EQ(transport::fetch(url + "?user=5").body.size(), 2048);
  for (const char* query : {"", "?user=0", "?user=-1", "?user=5x", "?user=99999999999999999999"})
    EXPECT_EQ(transport::fetch(url + query).status, 400) << query;
  EXPECT_EQ(transport::fetch(url + "?user=5", {.headers = {{"origin", "https://example.com"}}}).status, 403);
}

TEST_F(Hello, RefusesBadFlagsBeforeItListens) {
  const std::vector<std::pair<Words, std::string>> cases{
      {{"--bind", "0.0.0.0"}, "needs --key-file"},
      {{"--bind", "::"}, "needs --key-file"},
      {{"--public-address", "203.0.113.7"}, "needs --key-file"},
      {{"--bind", "0.0.0.0", "--key-file", key_file}, "needs --public-address"},
      {{"--public-address", "127.0.0.1:0"}, "cannot have port 0"},
      {{"--key-file", std::string(64, 'a')}, "a key was given where the name of its file belongs"},
      {{"--bind", "nowhere"}, "--bind"},
      {{"--max-clients", "0"}, "--max-clients"},
      {{"--key-file", folder.write("short.key", "abc")}, "`shardless key FILE` makes one"},
      {{"--key-file", "absent.key"}, "absent.key"},
      {{"--tls-cert", key_file}, "need each other"},
      {{"--tls-cert", key_file, "--tls-key", key_file}, "game.key"},
      {{"--gateways", "2"}, "--gateways needs --workers"},
      {{"--role", "gateway"}, "--role needs --cluster"},
      {{"--workers", "1", "--gateways", "2", "--public-address", "127.0.0.1:9"},
       "--public-address takes none"}};
  for (const auto& [flags, cause] : cases) EXPECT_THAT(start(flags).wait(), Refused(cause)) << cause;
  EXPECT_THAT(start({"--workers", "1", "--gateways", "2"}, {"--port", "65535", "--http-port", "0"}).wait(),
              Refused("would pass 65535"));
}

TEST_F(Hello, SaysWhichPortIsTaken) {
  const Endpoints endpoints = endpoints_of(start({}));
  const std::string udp = last_between(endpoints.udp, ":", ' ');
  const std::string http = last_between(endpoints.url, ":", ' ');
  EXPECT_THAT(start({}, {"--port", udp, "--http-port", "0"}).wait(), Failed(udp));
  EXPECT_THAT(start({}, {"--port", "0", "--http-port", http}).wait(), Failed(http));
}

TEST_F(Hello, ItsClientAndItsBotsPlay) {
  const Endpoints endpoints = endpoints_of(start({}));
  Process client{{HELLO_CLIENT_PROGRAM, endpoints.url, "100"}};
  client.wait_for_output("says \"hello\"");
  const Words common{HELLO_BOTS_PROGRAM, "--server", endpoints.url, "--clients", "5", "--seconds", "4"};
  Process by_udp{joined(common, {"--delay", "20", "--jitter", "10", "--loss", "0.02"})};
  Process by_websocket{joined(common, {"--websocket", "--first-user", "11"})};
  for (Process* const process : {&by_udp, &by_websocket}) {
    const Finished bots = process->wait();
    ASSERT_THAT(bots, Succeeded());
    EXPECT_EQ(Report{bots.output}.number("connected"), 5);
    EXPECT_GT(Report{bots.output}.number("updates_decoded"), 5);
  }
  client.wait_for_output(" has left the game");
  const Finished lost =
      run({HELLO_BOTS_PROGRAM, "--server", endpoints.url, "--seconds", "0.2", "--loss", "1"});
  EXPECT_EQ(lost.exit_code, 1);
  EXPECT_THAT(lost.errors, HasSubstr("a client is not connected"));
}

using HelloSlowly = Hello;

TEST_F(HelloSlowly, AWebSocketClientThatStopsReadingIsClosedAndTheOthersMissNothing) {
  const Endpoints endpoints = endpoints_of(start({"--key-file", key_file}));
  for (std::uint64_t user = 1; user <= 10; ++user)
    join({.tickets = [=, this] { return ticket(user, endpoints, true); }});
  std::list<Player> stalled;
  stalled.splice(stalled.end(), players, players.begin());
  std::uint64_t seed = 0;
  // One and a half times the limit.
  for (int round = 0; round < 36; ++round) {
    for (Player& player : players) {
      for (int line = 0; line < 10; ++line) {
        std::string noise(480, ' ');
        for (char& letter : noise) letter = static_cast<char>(mix(++seed));
        player.say(noise);
      }
    }
    for (Player& listener : players) {
      for (const Player& speaker : players)
        until("a round",
              [&] { return listener.heard[speaker.client.avatar()].size() == speaker.said.size(); });
    }
  }
  until("the stall to be noticed", [&] { return log().find("cut off") != std::string::npos; });
  EXPECT_THAT(last_between(log(), "user 1 is cut off", '\n'), HasSubstr("max_send_queue, which is 1048576"));
  talk_until();
  expect_only_pauses();
}

}  // namespace
}  // namespace hello

#endif
