#include "storage/connected_world.hpp"

#include "core/entropy.hpp"

namespace shardless::storage {
namespace {

void endure(const Outage& why) {
  constexpr std::chrono::seconds longest_outage{30};
  if (why.lasted > longest_outage) throw why;
}

}  // namespace

ConnectedWorld::ConnectedWorld(const net::NatsAddress& address, const NatsOptions& options)
    : broker_(net::connect_nats(address, options)),
      shared_(*broker_, system_clock(), address.world, unique_id(), endure),
      storage_(shared_.storage()) {}

}  // namespace shardless::storage
