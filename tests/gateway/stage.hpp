#pragma once

#include "gateway/game.hpp"
#include "support/temporary_folder.hpp"

#include <shardless/testing/rehearsal.hpp>

#include <gmock/gmock.h>

#include <list>
#include <numeric>

namespace shardless::parlour {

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
struct Guest {
  explicit Guest(Client& its_client) : client(its_client) {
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
class Stage : public testing::Test {
 protected:
  void open(RehearsalOptions options = {}, const GatewayOptions& gateway = {}) {
    options.run.threads = 1;
    options.log = [this](std::string_view line) { log.append(line).push_back('\n'); };
    stage.reset();
    guests_.clear();
    stage = std::make_unique<Rehearsal>(game(gateway), options);
  }

  Guest& arrive(std::uint64_t user, const ClientSetup& setup = {}) {
    if (!stage) open();
    return guests_.emplace_back(stage->connect({user}, setup));
  }

  /// Returns once it sees its avatar, if it is to get one.
  Guest& join(std::uint64_t user, const ClientSetup& setup = {}) {
    Guest& guest = arrive(user, setup);
    const Client& client = guest.client;
    until([&] {
      return user < first_spectator ? client.find(client.avatar()).has_value() : !diary(user).empty();
    });
    return guest;
  }

  void until(const std::function<bool()>& holds) {
    if (!stage->step_until(holds)) throw std::runtime_error{"waited in vain; the log:\n" + log};
  }

  std::vector<Entry> entries(std::uint64_t user) const {
    std::vector<Entry> all = stage->world().global<Diary>().entries;
    std::erase_if(all, [&](const Entry& entry) { return entry.user.value != user; });
    return all;
  }

  Texts diary(std::uint64_t user) const {
    Texts events;
    for (const Entry& entry : entries(user)) events.push_back(entry.event);
    return events;
  }

  void silence(std::uint64_t user) {
    stage->set_filter([user](const Rehearsal::Packet& packet) { return packet.user.value != user; });
  }

  KeepOptions kept(const std::string& name = "world.db") const {
    return {.file = folder.path(name), .build = "parlour"};
  }

  support::TemporaryFolder folder;
  std::string log;

 private:
  std::list<Guest> guests_;

 protected:
  /// It goes first, since its clients call the guests back.
  std::unique_ptr<Rehearsal> stage;
};

}  // namespace shardless::parlour
