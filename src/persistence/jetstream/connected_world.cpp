#include "persistence/jetstream/connected_world.hpp"

#include "base/system/entropy.hpp"

namespace shardless::persistence {
namespace {

void limit_outage(const Outage& why) {
  constexpr std::chrono::seconds longest_outage{30};
  if (why.lasted > longest_outage) throw why;
}

}  // namespace

ConnectedWorld::ConnectedWorld(const nats::NatsAddress& address, const NatsOptions& options)
    : broker_(nats::connect_nats(address, options)),
      world_(*broker_, system_clock(), address.world, unique_id(), limit_outage),
      storage_(world_.storage()) {}

}  // namespace shardless::persistence
