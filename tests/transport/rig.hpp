#pragma once

#include "transport/client_connection.hpp"
#include "transport/connection_server.hpp"
#include "transport/memory/memory_network.hpp"

#include <shardless/core/error.hpp>

#include <gmock/gmock.h>

#include <deque>
#include <map>

namespace shardless::transport {

using namespace protocol;

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

inline constexpr Duration tick = std::chrono::nanoseconds{1s} / 30;

inline ByteView view(std::string_view text) { return std::as_bytes(std::span{text}); }
inline std::string text_of(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Bytes that do not compress.
inline std::string noise(std::size_t size, std::uint64_t seed) {
  Random random{seed};
  std::string text(size, '\0');
  for (char& character : text) character = static_cast<char>(random.bits());
  return text;
}

/// All that a link has handed over.
struct Received final : Link::Handler {
  int opens = 0;
  bool declines = false;
  std::vector<std::string> reliable;
  std::vector<std::string> unreliable;
  std::map<std::uint64_t, std::string> states;

  void on_open() override { ++opens; }
  void on_message(LinkChannel channel, ByteView message) override {
    (channel == LinkChannel::reliable ? reliable : unreliable).push_back(text_of(message));
  }
  bool on_state(std::uint64_t packet, ByteView section) override {
    if (declines) return false;
    EXPECT_TRUE(states.emplace(packet, text_of(section)).second) << "packet " << packet << " came twice";
    return true;
  }
};

/// All that a server has handed over, by user.
struct ServerEvents final : ConnectionServer::Handler {
  std::map<ClientIndex, std::uint64_t> present;
  std::map<std::uint64_t, TokenUserData> identities;
  std::map<std::uint64_t, Received> received;
  std::map<std::uint64_t, CloseStatus> closes;
  std::map<std::uint64_t, CloseStatus> refusals;

  void on_connect(ClientIndex client, const TokenUserData& identity) override {
    EXPECT_TRUE(present.emplace(client, identity.user).second);
    identities[identity.user] = identity;
    received[identity.user].on_open();
  }
  void on_message(ClientIndex client, LinkChannel channel, ByteView message) override {
    received[present.at(client)].on_message(channel, message);
  }
  bool on_state(ClientIndex client, std::uint64_t packet, ByteView section) override {
    return received[present.at(client)].on_state(packet, section);
  }
  void on_disconnect(ClientIndex client, const CloseStatus& status) override {
    closes[present.at(client)] = status;
    present.erase(client);
  }
  void on_refusal(std::uint64_t user, const CloseStatus& status) override { refusals[user] = status; }
};

/// A server and its clients on any sockets, stepped by one thread in simulated time.
struct Rig {
  struct Player {
    std::unique_ptr<ClientConnection> client;
    Received received{};
    bool is_frozen = false;
  };

  static constexpr std::uint64_t protocol_id = 0x1122334455667788;
  static constexpr UnixTime epoch{1'800'000'000s};

  Instant now{};
  ServerOptions options{.admission = {.protocol_id = protocol_id, .key = random_key()}};
  std::optional<ConnectionServer> server;
  ServerEvents events;
  std::deque<Player> players;
  SendBatch outbox;
  /// How far the server's wall clock is ahead of `date`.
  std::chrono::seconds clock_error{};
  std::vector<std::string> warnings;

  UnixTime date() const { return epoch + std::chrono::floor<UnixTime::duration>(now.time_since_epoch()); }

  /// Tokens name the first socket's address.
  void start(const std::vector<Socket*>& sockets) {
    if (options.admission.public_addresses.empty())
      options.admission.public_addresses = {sockets[0]->address()};
    server.emplace(options, sockets, date() + clock_error);
    events.present.clear();
    now += 1ms;
  }

  TokenOptions terms(std::uint64_t user) const {
    return {.protocol_id = protocol_id, .server = options.admission.public_addresses[0], .user = user};
  }
  Bytes token(const TokenOptions& wanted) const { return mint_token(wanted, options.admission.key, date()); }

  Player& join(ByteView ticket, std::unique_ptr<Socket> socket, const LinkOptions& link_options = {}) {
    return players.emplace_back(
        Player{std::make_unique<ClientConnection>(ticket, std::move(socket), now, link_options)});
  }

  Link& link_to(std::uint64_t user) {
    for (const auto& [client, its_user] : events.present) {
      if (its_user == user) return server->link(client);
    }
    throw std::logic_error{"that user is not connected"};
  }

  void step(Duration duration = tick) {
    now += duration;
    server->receive(now, date() + clock_error, events);
    std::ranges::move(server->take_warnings(), std::back_inserter(warnings));
    for (const auto& [client, user] : events.present) {
      server->link(client).update(now, ignore_outcome);
      server->write(client, now, outbox);
    }
    server->flush(outbox, now);
    for (Player& player : players) {
      if (player.is_frozen) continue;
      player.client->receive(now, player.received);
      player.client->write(now);
    }
  }

  void run_for(Duration duration) {
    for (const Instant end = now + duration; now < end;) step();
  }

  [[nodiscard]] bool run_until(FunctionRef<bool()> holds, Duration longest = 60s) {
    for (const Instant end = now + longest; now < end && !holds();) step();
    return holds();
  }
};

}  // namespace shardless::transport
