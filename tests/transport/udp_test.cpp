#include "support/network_namespaces.hpp"
#include "transport/memory/impaired_socket.hpp"
#include "transport/sockets.hpp"
#include "transport/udp/udp_socket.hpp"

#include <sched.h>

namespace shardless::transport {
namespace {

TEST(Address, ItsTextReadsBackAndAnythingElseIsRefused) {
  for (const char* const text : {"127.0.0.1:4000", "[::1]:65535", "[2001:db8::7]:0"})
    EXPECT_EQ(Address::parse(text).text(), text);
  EXPECT_EQ(Address::parse("[::ffff:10.0.0.1]:1"), Address::parse("10.0.0.1:1"));
  for (const char* const text :
       {"", "127.0.0.1", "::1:80", "[1.2.3.4]:80", "1.2.3.4:65536", "localhost:80", "[fe80::1%1]:80"})
    EXPECT_THAT([&] { Address::parse(text); }, ThrowsMessage<InputError>(HasSubstr("address"))) << text;
}

TEST(Udp, ClientsConnectOverIpv4AndIpv6) {
  UdpSocket v4{loopback};
  UdpSocket v6{Address::parse("[::1]:0")};
  Rig rig;
  rig.options.admission.public_addresses = {v4.address(), v6.address()};
  rig.start({&v4, &v6});
  expect_whole_session(rig, std::make_unique<UdpSocket>(loopback), v4.address());
  expect_whole_session(rig, std::make_unique<UdpSocket>(Address::parse("[::1]:0")), v6.address());
}

TEST(Udp, AnImpairedSocketDelaysAndLosesButTheSessionSucceeds) {
  UdpSocket server_socket{loopback};
  Rig rig;
  rig.start({&server_socket});
  const PathConditions conditions{.delay = 20ms, .loss = 0.1, .duplication = 0.2};
  expect_whole_session(rig,
                       std::make_unique<ImpairedSocket>(std::make_unique<UdpSocket>(loopback), conditions, 1),
                       server_socket.address());
  EXPECT_GT(rig.players[0].client->link().statistics().round_trip, 35ms);
  EXPECT_GT(rig.server->drops()[Drop::replayed_packet], 0);
}

TEST(Udp, ABatchArrivesInOrderPastADatagramThatCannotBeSent) {
  UdpSocket from{loopback};
  UdpSocket to{loopback};
  Datagrams batch;
  std::vector<std::string> sent;
  for (std::size_t size = 1; size <= 150; ++size) {
    batch.add(to.address(), view(sent.emplace_back(noise(size == 150 ? max_datagram : size, size))));
    if (size == 70) batch.add(Address::parse("::1", to.address().port), view("of another family"));
  }
  from.send(batch, {});
  std::vector<std::string> arrived;
  ASSERT_TRUE(eventually([&] {
    to.receive({}, [&](const Address& peer, ByteView bytes) {
      arrived.push_back(peer == from.address() ? text_of(bytes) : "");
    });
    return arrived.size() >= sent.size();
  }));
  EXPECT_TRUE(arrived == sent);
  EXPECT_EQ(from.drops()[Drop::send_failed], 1);
  EXPECT_THAT([&] { UdpSocket{to.address()}; },
              ThrowsMessage<Error>(AllOf(HasSubstr(to.address().text()), HasSubstr("in use"))));
}

/// Sends datagrams of these sizes in one batch, expects them all, and returns in how many pieces they came.
std::size_t pieces_of(const std::vector<std::size_t>& sizes, const UdpOptions& options) {
  UdpSocket from{loopback, options};
  UdpSocket to{loopback, options};
  Datagrams batch;
  std::vector<std::string> sent;
  for (const std::size_t size : sizes)
    batch.add(to.address(), view(sent.emplace_back(noise(size, sent.size()))));
  from.send(batch, {});
  std::vector<std::string> arrived;
  std::size_t pieces = 0;
  const std::byte* last_end = nullptr;
  EXPECT_TRUE(eventually([&] {
    to.receive({}, [&](const Address&, ByteView bytes) {
      arrived.push_back(text_of(bytes));
      pieces += std::exchange(last_end, std::to_address(bytes.end())) == bytes.data() ? 0 : 1;
    });
    return arrived.size() >= sent.size();
  }));
  EXPECT_TRUE(arrived == sent);
  EXPECT_EQ(from.drops()[Drop::send_failed], 0);
  return pieces;
}

TEST(Udp, DatagramsOfOneSizeTravelAsOnePieceAndArriveAsTheyWereSent) {
  const std::vector<std::size_t> sizes{1200, 1200, 300, 300, 1200, 0, 7, 7};
  EXPECT_EQ(pieces_of(sizes, {.joins_sent = false, .joins_received = true}), 8);
  EXPECT_EQ(pieces_of(sizes, {}), 8);
  EXPECT_EQ(pieces_of(sizes, {.joins_received = true}), 5);
  EXPECT_EQ(pieces_of(std::vector(100, max_datagram), {.joins_received = true}), 3);
}

TEST(Udp, APieceHoldsOnlyOnePeersDatagrams) {
  UdpSocket from{loopback};
  std::array<UdpSocket, 2> peers{UdpSocket{loopback}, UdpSocket{loopback}};
  Datagrams batch;
  for (const std::size_t peer : {0, 0, 1, 1, 0, 1})
    batch.add(peers[peer].address(), view(std::to_string(peer)));
  from.send(batch, {});
  std::string arrived;
  for (UdpSocket& peer : peers) {
    const std::size_t expected = arrived.size() + 3;
    EXPECT_TRUE(eventually([&] {
      peer.receive({}, [&](const Address&, ByteView bytes) { arrived += text_of(bytes); });
      return arrived.size() >= expected;
    }));
  }
  EXPECT_EQ(arrived, "000111");
}

TEST(Udp, AServerOnAllAddressesAnswersEachClientFromTheOneThatItWroteTo) {
  for (const char* const all : {"0.0.0.0", "::"}) {
    UdpSocket server_socket{Address::parse(all, 0)};
    Rig rig;
    for (const char* const host : {"127.0.0.2", "127.0.0.3", "127.0.0.1", "::1"}) {
      const Address address = Address::parse(host, server_socket.address().port);
      if (address.family <= server_socket.address().family)
        rig.options.admission.public_addresses.push_back(address);
    }
    rig.start({&server_socket});
    for (const Address& address : rig.options.admission.public_addresses) {
      expect_whole_session(rig, std::make_unique<UdpSocket>(Address{.family = address.family}), address);
      EXPECT_EQ(rig.players.back().client->drops()[Drop::unknown_peer], 0);
    }
  }
}

TEST(Udp, SocketsShareAPortToMakeUpForASmallBufferAndOverflowsAreCounted) {
  constexpr std::size_t senders = 100;
  const auto arrivals_at = [](UdpSocket& server_socket) {
    Datagrams batch;
    batch.add(server_socket.address(), view("hello"));
    for (std::size_t count = 0; count < senders; ++count) UdpSocket{loopback}.send(batch, {});
    std::size_t arrived = 0;
    EXPECT_TRUE(eventually([&] {
      server_socket.receive({}, [&](const Address&, ByteView) { ++arrived; });
      return arrived + server_socket.drops()[Drop::receive_buffer_full] == senders;
    }));
    return arrived;
  };
  UdpSocket alone{loopback, {.buffer_bytes = 16'000}};
  EXPECT_LT(arrivals_at(alone), senders);
  UdpSocket shared{loopback, {.buffer_bytes = 16'000, .least_receive_bytes = 500'000}};
  EXPECT_EQ(arrivals_at(shared), senders);
  EXPECT_THAT([&] { UdpSocket(shared.address(), {.least_receive_bytes = 1U << 30U}); },
              ThrowsMessage<Error>(HasSubstr("in use")));
}

/// Runs it in a network namespace whose loopback has this rate. Returns whether that could be set up.
bool on_link_of(const std::string& rate, FunctionRef<void()> body, int mtu = 65'536) {
  bool is_set_up = false;
  std::thread{[&] {
    const std::string setup = "PATH=$PATH:/usr/sbin; ip link set lo up mtu " + std::to_string(mtu) +
                              " && tc qdisc add dev lo root tbf burst 4k limit 10m rate " + rate;
    is_set_up = unshare(CLONE_NEWNET) == 0 && std::system(setup.c_str()) == 0;
    if (is_set_up) body();
  }}.join();
  return is_set_up;
}

TEST(Udp, DatagramsGoOneByOneWhereTheRouteRefusesAPiece) {
  if (const auto reason = support::reason_to_skip_namespaces([] { return on_link_of("1mbit", [] {}); }))
    GTEST_SKIP() << *reason;
  constexpr int mtu = 1000;
  EXPECT_TRUE(on_link_of(
      "20mbit", [] { EXPECT_EQ(pieces_of({1200, 1200, 300, 200, 200}, {.joins_received = true}), 4); }, mtu));
}

/// Sends numbered datagrams in a few bursts that the send buffer cannot hold, and returns how many arrive.
std::size_t arrivals_of_bursts(std::size_t datagrams, std::size_t max_queued_bytes, Duration longest_wait) {
  UdpSocket from{
      loopback, {.buffer_bytes = 30'000, .max_queued_bytes = max_queued_bytes, .longest_wait = longest_wait}};
  UdpSocket to{loopback};
  Datagrams batch;
  for (std::size_t number = 1; number <= datagrams; ++number) {
    batch.add(to.address(), view(std::to_string(number) + std::string(200, ' ')));
    if (number % 50 != 0) continue;
    from.send(batch, {});
    batch.clear();
  }
  std::vector<int> numbers;
  EXPECT_TRUE(eventually([&] {
    to.receive({}, [&](const Address&, ByteView bytes) { numbers.push_back(std::stoi(text_of(bytes))); });
    return numbers.size() + from.drops()[Drop::send_buffer_full] == datagrams;
  }));
  return numbers.size();
}

TEST(Udp, ABurstThatTheSendBufferCannotHoldIsQueuedAndWhatTheLinkCannotCarryIsCounted) {
  if (const auto reason = support::reason_to_skip_namespaces([] { return on_link_of("1mbit", [] {}); }))
    GTEST_SKIP() << *reason;
  ASSERT_TRUE(on_link_of("100kbit", [] {
    EXPECT_LT(arrivals_of_bursts(200, 0, 10min), 200);
    EXPECT_LT(arrivals_of_bursts(200, 1U << 20U, 50ms), 200);
  })) << "ip or tc has failed";
  EXPECT_TRUE(on_link_of("20mbit", [] { EXPECT_EQ(arrivals_of_bursts(200, 1U << 20U, 10min), 200); }));
}

}  // namespace
}  // namespace shardless::transport
