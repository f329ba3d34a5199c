// The hello example, as real processes on loopback.

#ifdef HELLO_PROGRAM

#include "../../examples/hello/protocol.hpp"
#include "cluster/processes/certificates.hpp"
#include "support/nats_servers.hpp"
#include "support/process_matchers.hpp"
#include "support/process_report.hpp"
#include "transport/ticket.hpp"
#include "transport/udp/udp_socket.hpp"
#include "transport/web/web_client.hpp"

#include <shardless/client/client.hpp>

#include <absl/strings/escaping.h>

#include <csignal>
#include <list>
#include <thread>

namespace hello {
namespace {

using namespace support;
using testing::HasSubstr;
using testing::Not;

/// What stands between the last `before` and the next `end`.
std::string last_between(const std::string& text, const std::string& before, char end) {
  const std::size_t found = text.rfind(before);
  if (found == std::string::npos) throw std::runtime_error{"there is no '" + before + "' in:\n" + text};
  const std::size_t start = found + before.size();
  return text.substr(start, text.find(end, start) - start);
}

struct Player {
  explicit Player(ClientOptions options) : client(protocol(), std::move(options)) {
    client.on<Say>([this](const Say& line) { heard[line.speaker].push_back(line.text); });
    client.on_reset([this] { ++resets; });
  }

  bool is_in() const { return client.state() == Client::State::connected && client.find(client.avatar()); }
  void say(const std::string& more = {}) {
    client.send(Say{said.emplace_back(std::to_string(said.size()) + more)});
  }

  Client client;
  Words said;
  std::map<EntityId, Words> heard;
  int resets = 0;
};

struct Door {
  std::string udp;
  std::string url;
};

class Hello : public testing::Test {
 protected:
  void TearDown() override {
    if (HasFailure()) std::cout << "All processes logged:\n" << log();
    EXPECT_THAT(log(), Not(testing::AnyOf(HasSubstr("Sanitizer"), HasSubstr("runtime error"))));
  }

  Process& start(const Words& flags, const Words& ports = {"--port", "0", "--http-port", "0"}) {
    return processes_.emplace_back(joined(joined({HELLO_PROGRAM, "--threads", "1"}, ports), flags),
                                   ProcessOptions{folder.path(), {"TMPDIR=" + folder.path()}});
  }

  static Door door_of(Process& server) {
    server.wait_for_errors("/play by WebSocket");
    const std::string url = "http" + last_between(server.errors(), "by UDP, or to ws", ' ');
    return {last_between(server.errors(), "clients connect to ", ' '), url.substr(0, url.rfind('/'))};
  }

  static Report stop(Process& server) {
    server.send_signal(SIGTERM);
    const Finished finished = server.wait();
    EXPECT_THAT(finished, Succeeded());
    return Report{finished.output};
  }

  std::string log() const {
    std::string text;
    for (const Process& process : processes_) text += process.errors();
    return text;
  }

  /// The players are updated meanwhile.
  void until(const std::string& event, const std::function<bool()>& has_happened) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{90};
    while (!has_happened()) {
      if (std::chrono::steady_clock::now() > deadline)
        throw std::runtime_error{"waited in vain for " + event};
      std::this_thread::sleep_for(std::chrono::milliseconds{20});
      for (Player& player : players) player.client.update();
    }
  }

  /// Returns once it and all others see each other.
  Player& join(ClientOptions options) {
    players.emplace_back(std::move(options));
    until("the players to meet", [&] {
      return std::ranges::all_of(players, [&](const Player& player) {
        return player.is_in() && player.client.entities().size() == players.size();
      });
    });
    return players.back();
  }

  void join_both_ways(const Door& door) {
    join({.tickets = development_tickets({door.url})});
    join({.tickets = development_tickets({.url = door.url, .websocket = true})});
  }

  /// With the key, and a time-out that a loaded machine does not reach.
  Ticket ticket(std::uint64_t user, const Door& door, bool websocket = false, int timeout = 100) const {
    return {mint_token({.user = {user}, .gateway = door.udp, .timeout_seconds = timeout}, key_),
            websocket ? door.url + "/play" : ""};
  }

  /// All talk until the event and for 15 more ticks, and each must then have heard all that each has said.
  void talk_until(const std::string& event = "", const std::function<bool()>& has_happened = {}) {
    const auto talk = [&](bool is_done) {
      for (Player& player : players) player.say();
      return is_done;
    };
    if (has_happened) until(event, [&] { return talk(has_happened()); });
    const std::uint64_t goal = players.front().client.tick() + 15;
    until("more ticks", [&] { return talk(players.front().client.tick() >= goal); });
    for (Player& listener : players) {
      for (const Player& speaker : players) {
        const Words& heard = listener.heard[speaker.client.avatar()];
        until("the last line", [&] { return !heard.empty() && heard.back() == speaker.said.back(); });
        EXPECT_EQ(heard, speaker.said);
      }
    }
  }

  void expect_only_pauses() const {
    for (const Player& player : players) {
      EXPECT_EQ(player.client.statistics().connections, 1) << player.client.problem();
      EXPECT_EQ(player.resets, 0);
    }
  }

  /// The players must have talked. Waits for their next connections, on which they must have the same
  /// avatars.
  void expect_comeback() {
    for (Player& player : players) {
      until("a new connection", [&] {
        return player.client.statistics().connections > 1 && player.is_in() &&
               player.client.entities().size() == players.size();
      });
      EXPECT_EQ(player.heard[player.client.avatar()], player.said);
    }
    talk_until();
  }

  /// The process that has last logged this.
  int last_to_say(const std::string& text) const {
    const std::string all = log();
    const std::size_t found = all.rfind(text);
    if (found == std::string::npos) return 0;
    return std::stoi(last_between(all.substr(0, all.rfind("] [", found)), ":", ']'));
  }

  TemporaryFolder folder;

 private:
  std::string key_ = new_key();
  std::list<Process> processes_;

 protected:
  std::string key_file = folder.write("game.key", key_);
  /// They go first, since their threads may be minting tickets.
  std::list<Player> players;
};

TEST_F(Hello, PlayersByUdpAndWebSocketSeeEachOtherWalkAcrossABorderAndTalk) {
  Process& server = start({"--cells", "16", "--report", "-"});
  join_both_ways(door_of(server));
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
  const Door door = door_of(start({"--bind", "::1"}));
  EXPECT_THAT(door.udp, testing::StartsWith("[::1]:"));
  join_both_ways(door);
  talk_until();
}

TEST_F(Hello, ServesWebSocketOverTlsToThoseWhoTrustItsAuthority) {
  make_certificates(folder);
  const Door door =
      door_of(start({"--key-file", key_file, "--tls-cert", "server.pem", "--tls-key", "server.key"}));
  const TicketSource tickets = [=, this] { return ticket(1, door, true); };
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
  const Door door = door_of(server);
  EXPECT_EQ(transport::fetch(door.url + "/token?user=1").status, 403);
  const auto minted = [&](const std::string& key, const std::string& user, const std::string& lifetime) {
    const Finished finished = run({SHARDLESS_PROGRAM, "token", "--key-file", folder.path(key), "--user", user,
                                   "--gateway", door.udp, "--lifetime", lifetime, "--timeout", "100"});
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
  const Door door = door_of(start({"--key-file", key_file}));
  join({.tickets = [=, this] { return ticket(1, door); }});
  join({.tickets = [=, this] {
    // Longer than the ticks that every user is granted.
    std::this_thread::sleep_for(std::chrono::seconds{1});
    return ticket(2, door, true);
  }});
  talk_until();
  for (Player& player : players) player.client.reconnect();
  expect_comeback();
  EXPECT_THAT(log(), Not(HasSubstr("refused")));
}

TEST_F(Hello, APlayerWhoseWebSocketEndsWithoutAWordIsDisconnectedAfterTheTokensTimeout) {
  const Door door = door_of(start({"--key-file", key_file}));
  const Client& witness = join({.tickets = [=, this] { return ticket(1, door); }}).client;
  const auto is_gone = std::make_shared<std::atomic<bool>>(false);
  Client& leaver =
      join({.tickets = [=, this] { return *is_gone ? Ticket{} : ticket(2, door, true, 2); }}).client;
  *is_gone = true;
  leaver.reconnect();
  const std::uint64_t left = witness.tick();
  until("the avatar to go", [&] { return witness.entities().size() == 1; });
  EXPECT_GE(witness.tick() - left, 2 * witness.tick_hz());
}

TEST_F(Hello, ATokenOfAMinterWhoseClockIsAheadConnectsOnceAlsoAcrossARestart) {
  Process& server = start({"--key-file", key_file});
  const Door door = door_of(server);
  const Ticket early{transport::mint_token({.user = {1}, .gateway = door.udp, .timeout_seconds = 100},
                                           protocol::parse_key(read_key_file(key_file)),
                                           protocol::unix_now() + std::chrono::hours{1})};
  const Client& client = join({.tickets = [=] { return early; }}).client;
  server.wait_for_errors("s ahead of this server's");
  server.send_signal(SIGTERM);
  EXPECT_THAT(server.wait(), Succeeded());
  start({"--key-file", key_file}, {"--port", door.udp.substr(door.udp.rfind(':') + 1), "--http-port", "0"});
  until("the denial",
        [&] { return client.problem().find("has seen the token before") != std::string::npos; });
  EXPECT_EQ(client.statistics().connections, 1);
}

TEST_F(Hello, HandsOutDevelopmentTokensOnlyForAUserAndToThisMachinesPages) {
  const std::string url = door_of(start({})).url + "/token";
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
  const Door door = door_of(start({}));
  const std::string udp = last_between(door.udp, ":", ' ');
  const std::string http = last_between(door.url, ":", ' ');
  EXPECT_THAT(start({}, {"--port", udp, "--http-port", "0"}).wait(), Failed(udp));
  EXPECT_THAT(start({}, {"--port", "0", "--http-port", http}).wait(), Failed(http));
}

TEST_F(Hello, ItsClientAndItsBotsPlay) {
  const Door door = door_of(start({}));
  Process client{{HELLO_CLIENT_PROGRAM, door.url, "100"}};
  client.wait_for_output("says \"hello\"");
  for (const Words& flags : {Words{"--delay", "20", "--jitter", "10", "--loss", "0.02"}, {"--websocket"}}) {
    const Finished bots =
        run(joined({HELLO_BOTS_PROGRAM, "--server", door.url, "--clients", "5", "--seconds", "4"}, flags));
    ASSERT_THAT(bots, Succeeded());
    EXPECT_EQ(Report{bots.output}.number("connected"), 5);
    EXPECT_GT(Report{bots.output}.number("updates_decoded"), 5);
  }
  client.wait_for_output(" has left the game");
  const Finished lost = run({HELLO_BOTS_PROGRAM, "--server", door.url, "--seconds", "0.2", "--loss", "1"});
  EXPECT_EQ(lost.exit_code, 1);
  EXPECT_THAT(lost.errors, HasSubstr("a client is not connected"));
}

using HelloSlowly = Hello;

TEST_F(HelloSlowly, AWebSocketClientThatStopsReadingIsClosedAndTheOthersMissNothing) {
  const Door door = door_of(start({"--key-file", key_file}));
  for (std::uint64_t user = 1; user <= 10; ++user)
    join({.tickets = [=, this] { return ticket(user, door, true); }});
  std::list<Player> stalled;
  stalled.splice(stalled.end(), players, players.begin());
  std::uint64_t seed = 0;
  for (int round = 0; log().find("cut off") == std::string::npos; ++round) {
    ASSERT_LT(round, 60) << "over twice the limit has been offered";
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
  EXPECT_THAT(last_between(log(), "user 1 is cut off", '\n'), HasSubstr("max_send_queue, which is 1048576"));
  talk_until();
  expect_only_pauses();
}

#ifdef WITH_NATS

TEST_F(Hello, OnTwoWorkersOutlivesAWorkerTheCoordinatorAndThenTheGateway) {
  const nats::ReservedPort http;
  const std::uint16_t udp = transport::UdpSocket{protocol::Address::parse("127.0.0.1:0")}.address().port;
  Process& launcher =
      start({"--workers", "2", "--cells", "4", "--lease", "2", "--recovery-seconds", "0.1", "--report", "-"},
            {"--port", std::to_string(udp), "--http-port", std::to_string(http.number())});
  join_both_ways(door_of(launcher));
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
  expect_comeback();
  EXPECT_EQ(stop(launcher).number("entities"), 2);
}

class HelloOnNats : public Hello {
 protected:
  Process& start_as(const std::string& role) {
    return start({"--cluster", servers_.address(), "--role", role, "--key-file", key_file, "--cells", "4",
                  "--lease", "2"});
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
  const std::array doors{door_of(gateway), door_of(start_as("gateway"))};
  for (const std::uint64_t user : {1, 2})
    join({.tickets = [=, this] { return ticket(user, doors.at(user - 1), user == 2); }});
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
  const std::array doors{door_of(doomed), door_of(start_as("gateway"))};
  const auto chosen = std::make_shared<std::atomic<std::size_t>>(0);
  for (const std::uint64_t user : {1, 2})
    join({.tickets = [=, this] { return ticket(user, doors.at(*chosen), user == 2, 4); }});
  talk_until();
  *chosen = 1;
  doomed.send_signal(SIGKILL);
  expect_comeback();
}

using HelloOnNatsSlowly = HelloOnNats;

TEST_F(HelloOnNatsSlowly, AGatewayThatWasPausedPastItsLeaseStartsAfreshAndItsClientsComeBack) {
  start_as("worker");
  Process& gateway = start_as("gateway");
  join({.tickets = [this, door = door_of(gateway)] { return ticket(1, door); }});
  talk_until();
  gateway.send_signal(SIGSTOP);
  until("its loss", [&] { return log().find("a gateway has gone") != std::string::npos; });
  gateway.send_signal(SIGCONT);
  expect_comeback();
}

#endif

}  // namespace
}  // namespace hello

#endif
