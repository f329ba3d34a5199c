#include "storage/connected_world.hpp"

#include <random>

namespace shardless::storage {
namespace {

std::uint64_t random_writer() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>{}(device);
}

}  // namespace

ConnectedWorld::ConnectedWorld(const net::NatsAddress& address, const NatsOptions& options)
    : broker_(net::connect_nats(address, options)),
      shared_(*broker_, system_clock(), address.world, random_writer(),
              [this](const net::Unavailable& why) { endure(why); }),
      storage_(shared_.storage()) {}

void ConnectedWorld::endure(const net::Unavailable& why) {
  constexpr std::chrono::seconds longest_outage{30};
  // Within one outage, failures follow each other more closely than this.
  constexpr std::chrono::seconds longest_try{10};
  const std::scoped_lock lock{mutex_};
  const Instant now = system_clock().now();
  if (!latest_failure_ || now - *latest_failure_ > longest_try) outage_began_ = now;
  latest_failure_ = now;
  if (now - outage_began_ > longest_outage) throw why;
}

}  // namespace shardless::storage
