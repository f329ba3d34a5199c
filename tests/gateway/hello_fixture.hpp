#pragma once

#include "../../examples/hello/protocol.hpp"
#include "support/polling.hpp"
#include "support/process_matchers.hpp"
#include "support/process_report.hpp"
#include "transport/ticket.hpp"

#include <shardless/client/client.hpp>

#include <csignal>
#include <list>
#include <thread>

/// The hello example, as real processes on loopback.
namespace hello {

using namespace support;
using testing::HasSubstr;
using testing::Not;

/// What stands between the last `before` and the next `end`.
inline std::string last_between(const std::string& text, const std::string& before, char end) {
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

struct Endpoints {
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

  static Endpoints endpoints_of(Process& server) {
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
    const auto update_and_check = [&] {
      for (Player& player : players) player.client.update();
      return has_happened();
    };
    support::wait_until(event, update_and_check, {.interval = std::chrono::milliseconds{20}});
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

  void join_both_ways(const Endpoints& endpoints) {
    join({.tickets = development_tickets({endpoints.url})});
    join({.tickets = development_tickets({.url = endpoints.url, .websocket = true})});
  }

  /// With the key, and a time-out that a loaded machine does not reach.
  Ticket ticket(std::uint64_t user, const Endpoints& endpoints, bool websocket = false,
                int timeout = 100) const {
    return {mint_token({.user = {user}, .gateway = endpoints.udp, .timeout_seconds = timeout}, key_),
            websocket ? endpoints.url + "/play" : ""};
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
  void expect_reconnection() {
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

}  // namespace hello
