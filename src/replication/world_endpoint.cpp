#include "replication/world_endpoint.hpp"

#include "base/system/activity.hpp"
#include "world/query/capture.hpp"

namespace shardless::replication {

WorldEndpoint::WorldEndpoint(const ReplicationSchema& replication_schema, const World& world,
                             OnDeltas on_tick_deltas)
    : sequencer(replication_schema, world.tick() + 1),
      publisher_(replication_schema, world),
      on_tick_deltas_(std::move(on_tick_deltas)) {
  WorldAccess::subscribe(world, {.inputs = true}, [this](const std::shared_ptr<const Frame>& frame) {
    const TimedActivity activity{Activity::Kind::gateway};
    const TickAck tick_ack = sequencer.account(*frame);
    std::map<GatewayId, TickDelta> tick_deltas = publisher_.cut(frame->tick);
    for (auto& [gateway, tick_delta] : tick_deltas) tick_delta.tick_ack = tick_ack;
    on_tick_deltas_(frame->tick, std::move(tick_deltas));
  });
}

std::vector<PublishOrder> WorldEndpoint::issue_orders() {
  std::vector<PublishOrder> orders = sequencer.take_orders();
  for (const PublishOrder& order : orders) publisher_.obey(order);
  return orders;
}

}  // namespace shardless::replication
