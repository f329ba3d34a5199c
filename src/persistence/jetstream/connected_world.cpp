#include "persistence/jetstream/connected_world.hpp"

#include "base/system/entropy.hpp"

namespace shardless::persistence {
namespace {

void endure(const Outage& why) {
  constexpr std::chrono::seconds longest_outage{30};
  if (why.lasted > longest_outage) throw why;
}

}  // namespace

ConnectedWorld::ConnectedWorld(const nats::NatsAddress& address, const NatsOptions& options)
    : broker_(nats::connect_nats(address, options)),
      shared_(*broker_, system_clock(), address.world, unique_id(), endure),
      storage_(shared_.storage()) {}

}  // namespace shardless::persistence
