#pragma once

#include "replication/cell_publisher.hpp"
#include "world/tick/worker_group.hpp"

namespace shardless::replication {

/// The world's side of its gateways, in one process: it cuts each tick into a tick delta for each of them.
class DeltaPublisher {
 public:
  /// The workers are those of this process, and must outlive it.
  DeltaPublisher(const ReplicationSchema& replication_schema, Workers workers)
      : replication_schema_(&replication_schema), workers_(workers) {}

  void obey(const PublishOrder& order);
  /// Call it after every tick. The tick deltas have no tick ack.
  std::map<GatewayId, TickDelta> cut(std::uint64_t tick);

 private:
  struct Subscriber {
    SubscriptionSet subscriptions;
    std::uint64_t entities_from = PublishOrder::never;
    /// By worker and serial.
    std::map<std::pair<WorkerIndex, std::uint64_t>, CellPublisher> cells;
  };

  void add_outbound_messages(std::map<GatewayId, TickDelta>& tick_deltas) const;
  void add_entities(Subscriber& subscriber, TickDelta& tick_delta) const;
  void add_destroyed(TickDelta& tick_delta, bool is_new_to_gateway) const;

  const ReplicationSchema* replication_schema_;
  Workers workers_;
  std::map<GatewayId, Subscriber> subscribers_;
};

}  // namespace shardless::replication
