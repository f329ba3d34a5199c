#include "storage/connected_world.hpp"

#include <random>

namespace shardless::storage {
namespace {

std::uint64_t random_writer() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>{}(device);
}

void endure(const Outage& why) {
  constexpr std::chrono::seconds longest_outage{30};
  if (why.lasted > longest_outage) throw why;
}

}  // namespace

ConnectedWorld::ConnectedWorld(const net::NatsAddress& address, const NatsOptions& options)
    : broker_(net::connect_nats(address, options)),
      shared_(*broker_, system_clock(), address.world, random_writer(), endure),
      storage_(shared_.storage()) {}

}  // namespace shardless::storage
