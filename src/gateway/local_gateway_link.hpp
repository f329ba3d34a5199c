#pragma once

#include "gateway/gateway.hpp"
#include "replication/world_endpoint.hpp"

namespace shardless::gateway {

using replication::WorldEndpoint;

/// Ties a world to gateways that are in its own process.
class LocalGatewayLink {
 public:
  /// It must last for as long as the world steps.
  LocalGatewayLink(const ReplicationSchema& replication_schema, const World& world)
      : endpoint_(replication_schema, world,
                  [this](std::uint64_t, std::map<GatewayId, TickDelta> tick_deltas) {
                    on_tick_deltas(std::move(tick_deltas));
                  }) {}

  /// The gateway must last until `remove`.
  void add(Gateway& gateway);
  void remove(GatewayId gateway);

  /// Hands in what the clients have done. The tick's tick deltas are applied as of `now`; sending is up to
  /// the caller.
  void before_tick(LiveWorld& live, Instant now);
  /// For the ticks of a journal.
  void before_replay() { endpoint_.issue_orders(); }

 private:
  void on_tick_deltas(std::map<GatewayId, TickDelta> tick_deltas);

  WorldEndpoint endpoint_;
  std::map<GatewayId, Gateway*> gateways_;
  Instant now_;
};

}  // namespace shardless::gateway
