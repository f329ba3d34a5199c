#pragma once

#include "gateway/game.hpp"
#include "support/temporary_folder.hpp"

#include <shardless/testing/rehearsal.hpp>

#include <gmock/gmock.h>

#include <list>
#include <numeric>

namespace shardless::echo_game {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Numbers = std::vector<std::uint32_t>;
using Texts = std::vector<std::string>;
using State = Client::State;

inline Numbers count_to(std::uint32_t end) {
  Numbers numbers(end);
  std::iota(numbers.begin(), numbers.end(), 0U);
  return numbers;
}

/// A client, and what it has been told.
struct TestClient {
  explicit TestClient(Client& its_client) : client(its_client) {
    client.on<Note>([this](const Note& note) {
      echoes.push_back(note.number);
      texts.push_back(note.text);
    });
    client.on<News>([this](const News& item) { news[item.from.value].push_back(item.number); });
    client.on_leave([this](const RemoteEntity& /*entity*/, Departure /*why*/) { ++departures; });
    client.on_reset([this] { ++resets; });
  }

  Client& client;
  Numbers echoes;
  Texts texts;
  /// By the user that it is from.
  std::map<std::uint64_t, Numbers> news;
  int departures = 0;
  int resets = 0;
};

/// The game on the seeded network.
class GatewayTest : public testing::Test {
 protected:
  void open(RehearsalOptions options = {}, const GatewayOptions& gateway = {}) {
    options.run.threads = 1;
    options.log = [this](std::string_view line) { log.append(line).push_back('\n'); };
    rehearsal.reset();
    clients_.clear();
    rehearsal = std::make_unique<Rehearsal>(game(gateway), options);
  }

  TestClient& connect(std::uint64_t user, const ClientSetup& setup = {}) {
    if (!rehearsal) open();
    return clients_.emplace_back(rehearsal->connect({user}, setup));
  }

  /// Returns once it sees its avatar, if it is to get one.
  TestClient& join(std::uint64_t user, const ClientSetup& setup = {}) {
    TestClient& player = connect(user, setup);
    const Client& client = player.client;
    until([&] {
      return user < first_spectator ? client.find(client.avatar()).has_value() : !events_of(user).empty();
    });
    return player;
  }

  void until(const std::function<bool()>& holds) {
    if (!rehearsal->step_until(holds)) throw std::runtime_error{"waited in vain; the log:\n" + log};
  }

  std::vector<Entry> entries(std::uint64_t user) const {
    std::vector<Entry> all = rehearsal->world().global<EventLog>().entries;
    std::erase_if(all, [&](const Entry& entry) { return entry.user.value != user; });
    return all;
  }

  Texts events_of(std::uint64_t user) const {
    Texts events;
    for (const Entry& entry : entries(user)) events.push_back(entry.event);
    return events;
  }

  void silence(std::uint64_t user) {
    rehearsal->set_filter([user](const Rehearsal::Packet& packet) { return packet.user.value != user; });
  }

  KeepOptions kept(const std::string& name = "world.db") const {
    return {.file = folder.path(name), .build = "echo_game"};
  }

  support::TemporaryFolder folder;
  std::string log;

 private:
  std::list<TestClient> clients_;

 protected:
  /// It goes first, since its clients call back into `clients_`.
  std::unique_ptr<Rehearsal> rehearsal;
};

}  // namespace shardless::echo_game
