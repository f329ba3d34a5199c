#pragma once

#include "replication/delta_publisher.hpp"
#include "replication/input_sequencer.hpp"

namespace shardless::replication {

/// The world's side of its gateways on the first worker, for one epoch.
class WorldEndpoint {
 public:
  /// The world, or what it is moved into, must outlive its use.
  WorldEndpoint(const ReplicationSchema& schema, const World& world);

  /// Before each tick, after any `InputSequencer::take_inputs`. Returns what the publishers of other
  /// processes must apply too.
  std::vector<PublishOrder> issue_orders();
  /// After every tick: what this process has for each gateway.
  std::map<GatewayId, TickDelta> make_deltas(const World& world, const TickRecord& record);

  InputSequencer sequencer;

 private:
  DeltaPublisher publisher_;
};

}  // namespace shardless::replication
