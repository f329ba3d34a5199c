#include "replication/world_endpoint.hpp"

namespace shardless::replication {

WorldEndpoint::WorldEndpoint(const ReplicationSchema& schema, const World& world)
    : sequencer(schema, world.tick() + 1), publisher_(schema, world) {}

std::vector<PublishOrder> WorldEndpoint::issue_orders() {
  std::vector<PublishOrder> orders = sequencer.take_orders();
  for (const PublishOrder& order : orders) publisher_.apply(order);
  return orders;
}

std::map<GatewayId, TickDelta> WorldEndpoint::make_deltas(const World& world, const TickRecord& record) {
  const TickAck ack = sequencer.acknowledge(world, record);
  std::map<GatewayId, TickDelta> deltas = publisher_.make_deltas(world.tick());
  for (auto& [gateway, delta] : deltas) delta.tick_ack = ack;
  return deltas;
}

}  // namespace shardless::replication
