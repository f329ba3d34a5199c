#pragma once

#include "replication/cell_publisher.hpp"
#include "world/query/local_view.hpp"

namespace shardless::replication {

/// The world's side of its gateways, in one process: it makes a delta of each tick for each of them.
class DeltaPublisher {
 public:
  /// The world, or what it is moved into, must outlive it.
  DeltaPublisher(const ReplicationSchema& schema, const World& world) : schema_(&schema), world_(world) {}

  void apply(const PublishOrder& order);
  /// Call it after every tick. The deltas have no `TickAck`.
  std::map<GatewayId, TickDelta> make_deltas(std::uint64_t tick);

 private:
  struct Subscriber {
    SubscriptionSet subscriptions;
    std::uint64_t entities_from = PublishOrder::never;
    std::map<LocalView::CellId, CellPublisher> cells;
  };

  void add_outbound_messages(std::map<GatewayId, TickDelta>& deltas) const;
  void add_entities(Subscriber& subscriber, TickDelta& delta) const;
  void add_destroyed(TickDelta& delta, bool is_new_to_gateway) const;

  const ReplicationSchema* schema_;
  LocalView world_;
  std::map<GatewayId, Subscriber> subscribers_;
};

}  // namespace shardless::replication
