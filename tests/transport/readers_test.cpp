#include "transport/sockets.hpp"
#include "transport/udp/udp_socket.hpp"

#include <set>

namespace shardless::transport {
namespace {

constexpr auto on_a_thread_each = [](std::size_t count, FunctionRef<void(std::size_t)> body) {
  std::vector<std::jthread> threads;
  for (std::size_t index = 0; index < count; ++index) threads.emplace_back(body, index);
};

/// Takes every client as steady, and has no lock.
struct SteadyEvents final : ConnectionServer::Handler {
  struct Heard {
    std::vector<std::string> messages;
    std::set<std::size_t> readers;
  };

  std::map<ClientIndex, Heard> heard;
  std::thread::id caller = std::this_thread::get_id();
  std::size_t disconnects = 0;

  bool is_steady(ClientIndex) const override { return true; }
  void on_steady_message(std::size_t reader, ClientIndex client, LinkChannel, ByteView message) override {
    heard.at(client).messages.push_back(text_of(message));
    heard.at(client).readers.insert(reader);
  }
  void on_message(ClientIndex client, LinkChannel, ByteView message) override {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    heard.at(client).messages.push_back(text_of(message));
  }
  void on_connect(ClientIndex client, const TokenUserData&) override {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    heard[client];
  }
  void on_disconnect(ClientIndex, const CloseStatus&) override {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    ++disconnects;
  }
  bool on_state(ClientIndex, std::uint64_t, ByteView) override { return false; }
  void on_refusal(std::uint64_t user, const CloseStatus&) override { ADD_FAILURE() << "user " << user; }
};

/// Each client sends numbered messages from before it is connected, and leaves. Returns the readers of each.
std::vector<std::set<std::size_t>> readers_of_clients(Rig& rig) {
  constexpr std::size_t count = 50;
  SteadyEvents events;
  std::vector<std::string> sent;
  const auto step = [&] {
    rig.now += 1ms;
    if (sent.size() < count) {
      sent.push_back(std::to_string(sent.size()));
      for (Rig::Player& player : rig.players)
        player.client->link().send(LinkChannel::reliable, view(sent.back()));
    }
    rig.server->receive(rig.now, rig.date(), events, on_a_thread_each);
    for (Rig::Player& player : rig.players) {
      player.client->receive(rig.now, player.received);
      player.client->write(rig.now);
    }
  };
  EXPECT_TRUE(eventually([&] {
    step();
    const auto has_all = [&](const auto& client) { return client.second.messages.size() >= count; };
    return events.heard.size() == rig.players.size() && std::ranges::all_of(events.heard, has_all);
  }));
  for (Rig::Player& player : rig.players) player.client->shut_down("done", rig.now);
  EXPECT_TRUE(eventually([&] {
    step();
    return events.disconnects == rig.players.size();
  }));
  std::vector<std::set<std::size_t>> readers;
  for (const auto& [client, heard] : events.heard) {
    EXPECT_EQ(heard.messages, sent);
    readers.push_back(heard.readers);
  }
  return readers;
}

TEST(Readers, EachSocketOfAPortIsReadOnItsOwnThreadAndEachClientsMessagesKeepTheirOrder) {
  UdpSocket server_socket{loopback, {.least_sockets = 4}};
  Rig rig;
  rig.start({&server_socket});
  for (std::uint64_t user = 0; user < 40; ++user)
    rig.join(rig.token(rig.terms(user)), std::make_unique<UdpSocket>(loopback));
  std::set<std::size_t> all;
  for (const std::set<std::size_t>& readers : readers_of_clients(rig)) {
    EXPECT_LE(readers.size(), 1);
    all.insert(readers.begin(), readers.end());
  }
  EXPECT_GT(all.size(), 1);
}

/// Has two parts, which take turns to get all that has come.
class AlternatingSocket final : public Socket {
 public:
  explicit AlternatingSocket(std::unique_ptr<Socket> inner) : inner_(std::move(inner)) {}

  Address address() const override { return inner_->address(); }
  Drops drops() const override { return inner_->drops(); }
  void send(const Datagrams& batch, Instant now) override { inner_->send(batch, now); }
  void receive(Instant now, OnDatagram on_datagram) override { inner_->receive(now, on_datagram); }
  std::size_t parts() const override { return 2; }
  void receive_part(std::size_t part, Instant now, OnDatagram on_datagram) override {
    if (calls_.at(part)++ % 2 == part) receive(now, on_datagram);
  }

 private:
  std::unique_ptr<Socket> inner_;
  std::array<std::size_t, 2> calls_{};
};

TEST(Readers, APacketThatComesByAnotherPartWaitsForTheCallingThread) {
  MemoryNetwork network{1};
  AlternatingSocket server_socket{network.open()};
  Rig rig;
  rig.start({&server_socket});
  rig.join(rig.token(rig.terms(1)), network.open());
  EXPECT_THAT(readers_of_clients(rig), ElementsAre(testing::SizeIs(1)));
}

TEST(Readers, WhatWaitsForTheCallingThreadIsLimitedAndTheRestIsCounted) {
  constexpr std::size_t room = (std::size_t{16} << 20U) / 1024;
  MemoryNetwork network{1};
  const std::unique_ptr<Socket> server_socket = network.open();
  Rig rig;
  rig.start({server_socket.get()});
  Datagrams junk;
  while (junk.size() < room + 10) junk.add(server_socket->address(), Bytes(1024));
  network.open()->send(junk, rig.now);
  rig.step();
  EXPECT_EQ(rig.server->drops()[Drop::malformed], room);
  EXPECT_EQ(rig.server->drops()[Drop::receive_buffer_full], 10);
}

}  // namespace
}  // namespace shardless::transport
