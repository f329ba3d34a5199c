#pragma once

#include "nats/nats.hpp"
#include "persistence/jetstream/jetstream_world.hpp"
#include "support/nats_servers.hpp"
#include "support/polling.hpp"
#include "support/simulated/nats.hpp"

#include <gmock/gmock.h>

namespace shardless::test {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::ThrowsMessage;

inline constexpr std::chrono::seconds longest_wait{90};

inline Bytes bytes_of(std::string_view text) {
  const auto bytes = std::as_bytes(std::span{text});
  return {bytes.begin(), bytes.end()};
}

inline Bytes noise(std::uint64_t seed, std::size_t size) {
  Bytes bytes(size);
  for (std::size_t index = 0; index < size; ++index)
    bytes[index] = static_cast<std::byte>(combine(seed, index));
  return bytes;
}

inline std::unique_ptr<nats::Broker> connect_to(const std::string& address,
                                                const nats::NatsOptions& options = {}) {
  return nats::connect_nats(nats::parse_nats_address(address), options);
}

/// A NATS of either kind, with its clock.
class TestNats {
 public:
  TestNats() = default;
  TestNats(const TestNats&) = delete;
  TestNats& operator=(const TestNats&) = delete;
  virtual ~TestNats() = default;

  virtual Clock& clock() = 0;
  virtual std::unique_ptr<nats::Broker> connect() = 0;

  bool eventually(const std::function<bool()>& holds) { return support::eventually_on(clock(), holds); }

  auto with_retries(const auto& call) {
    for (const Instant deadline = clock().now() + longest_wait;; clock().sleep_for(20ms)) {
      try {
        return call();
      } catch (const nats::Unavailable&) {
        if (clock().now() > deadline) throw;
      }
    }
  }
};

struct RealNats final : TestNats {
  explicit RealNats(support::NatsServersOptions options = {}) : servers(std::move(options)) {}

  Clock& clock() override { return system_clock(); }
  std::unique_ptr<nats::Broker> connect() override { return connect_to(servers.address()); }

  support::NatsServers servers;
};

struct NatsInMemory final : TestNats {
  explicit NatsInMemory(std::uint64_t seed = 1, const simulation::NatsFaults& faults = {},
                        std::size_t max_payload = std::size_t{1} << 20U)
      : time(seed, 1000h), server(time, seed, faults, max_payload) {}

  Clock& clock() override { return time; }
  std::unique_ptr<nats::Broker> connect() override { return server.connect(time.add_process("a process")); }

  simulation::SimulatedClock time;
  simulation::SimulatedNats server;
};

/// One process's hold on a world.
struct WorldClient {
  struct GaveUp : std::exception {};

  WorldClient(TestNats& nats, std::uint64_t writer, const std::string& name = "world")
      : broker(nats.connect()),
        world(*broker, nats.clock(), name, writer,
              [this, &nats,
               deadline = nats.clock().now() + (dynamic_cast<RealNats*>(&nats) ? 3 * longest_wait : 999h)](
                  const nats::Unavailable& why) {
                if (gives_up) throw GaveUp{};
                if (nats.clock().now() > deadline) throw why;
              }),
        storage(world.storage()) {}

  void claim(std::string_view term = "term") {
    world.create();
    if (!world.claim(world.read_term(), bytes_of(term))) throw std::runtime_error{"the claim failed"};
  }

  bool gives_up = false;
  std::unique_ptr<nats::Broker> broker;
  persistence::JetStreamWorld world;
  std::unique_ptr<persistence::Storage> storage;
};

}  // namespace shardless::test
