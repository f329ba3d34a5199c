#pragma once

#include "replication/delta_publisher.hpp"
#include "replication/input_sequencer.hpp"

namespace shardless::replication {

/// The world's side of its gateways on the first worker, for one epoch.
class WorldEndpoint {
 public:
  /// It is given all tick deltas of this process at the end of each tick.
  using OnDeltas = std::function<void(std::uint64_t tick, std::map<GatewayId, TickDelta> tick_deltas)>;

  /// The world, or what it is moved into, must not step once this has gone.
  WorldEndpoint(const ReplicationSchema& replication_schema, const World& world, OnDeltas on_tick_deltas);
  WorldEndpoint(const WorldEndpoint&) = delete;
  WorldEndpoint& operator=(const WorldEndpoint&) = delete;

  /// Before each tick, after any `InputSequencer::submit`. Returns what the feeders of other processes must
  /// obey too.
  std::vector<PublishOrder> issue_orders();

  InputSequencer sequencer;

 private:
  DeltaPublisher publisher_;
  OnDeltas on_tick_deltas_;
};

}  // namespace shardless::replication
