#include "transport/rig.hpp"
#include "transport/udp/udp_socket.hpp"

#include <malloc.h>

namespace {

thread_local std::size_t allocations = 0;
thread_local std::int64_t bytes_held = 0;

}  // namespace

[[gnu::noinline]] void* operator new(std::size_t size) {
  void* const memory = std::malloc(std::max<std::size_t>(size, 1));
  if (memory == nullptr) throw std::bad_alloc{};
  ++allocations;
  bytes_held += static_cast<std::int64_t>(malloc_usable_size(memory));
  return memory;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  bytes_held -= static_cast<std::int64_t>(malloc_usable_size(memory));
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }

namespace shardless::transport {
namespace {

struct Counter final : Link::Handler, ConnectionServer::Handler {
  std::size_t received = 0;

  void on_open() override {}
  void on_connect(ClientIndex, const TokenUserData&) override {}
  void on_disconnect(ClientIndex, const CloseStatus&) override {}
  void on_refusal(std::uint64_t, const CloseStatus&) override {}
  void on_message(LinkChannel, ByteView) override { ++received; }
  void on_message(ClientIndex, LinkChannel, ByteView) override { ++received; }
  bool on_state(std::uint64_t, ByteView) override { return ++received != 0; }
  bool on_state(ClientIndex, std::uint64_t, ByteView) override { return ++received != 0; }
};

void expect_steady_traffic_to_allocate_nothing(Socket& server_socket, std::unique_ptr<Socket> socket) {
  Rig rig;
  rig.start({&server_socket});
  ClientConnection& client = *rig.join(rig.token(rig.terms(1)), std::move(socket)).client;
  ASSERT_TRUE(rig.run_until([&] { return client.is_connected(); }));
  Counter counter;
  Random random{1};
  const auto run_ticks = [&](int ticks) {
    while (ticks-- > 0) {
      rig.now += tick;
      rig.server->receive(rig.now, rig.date(), counter);
      rig.server->link(0).update(rig.now, ignore_outcome);
      std::size_t size = random.between(400, 1100);
      rig.server->write(0, rig.now, rig.outbox,
                        [&](std::uint64_t, std::span<std::byte>) { return std::exchange(size, 0); });
      rig.server->flush(rig.outbox, rig.now);
      client.receive(rig.now, counter);
      client.link().send(LinkChannel::unreliable, view("an input"));
      client.write(rig.now);
    }
  };
  run_ticks(3000);
  const std::size_t before = allocations;
  counter.received = 0;
  run_ticks(1000);
  EXPECT_EQ(allocations, before);
  EXPECT_GT(counter.received, 1800);
}

TEST(Allocation, SteadyTrafficNeedsNoneInMemory) {
  MemoryNetwork network{1, {.delay = 50ms, .loss = 0.02}};
  expect_steady_traffic_to_allocate_nothing(*network.open(), network.open());
}

TEST(Allocation, SteadyTrafficNeedsNoneOverUdp) {
  const Address any_port = Address::parse("127.0.0.1:0");
  UdpSocket server_socket{any_port};
  expect_steady_traffic_to_allocate_nothing(server_socket, std::make_unique<UdpSocket>(any_port));
}

TEST(Allocation, ALinkGivesBackTheMemoryOfABurstEvenIfItNeverFallsSilent) {
  const std::string large = noise(60'000, 1);
  const std::int64_t before = bytes_held;
  Instant now{};
  std::vector<Link> links;
  links.reserve(2);
  links.emplace_back(LinkOptions{}, now);
  links.emplace_back(LinkOptions{}, now);
  Counter counter;
  for (int count = 0; count < 10; ++count) links[0].send(LinkChannel::reliable, view(large));
  links[0].send(LinkChannel::unreliable, view(large));
  for (std::size_t turn = 0; turn < 600; ++turn, now += tick) {
    Link& link = links[turn % 2];
    link.send(LinkChannel::reliable, view("chatter"));
    link.update(now, ignore_outcome);
    std::array<std::byte, max_payload> packet{};
    while (const std::size_t size = link.write(packet, now, no_state))
      links[1 - turn % 2].receive({packet.data(), size}, now, counter);
  }
  EXPECT_GE(counter.received, 610);
  EXPECT_LT((bytes_held - before) / 2, 3 << 10);
}

}  // namespace
}  // namespace shardless::transport
