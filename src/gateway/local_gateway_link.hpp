#pragma once

#include "gateway/gateway.hpp"
#include "persistence/pipeline/gateway_link.hpp"
#include "replication/world_endpoint.hpp"

namespace shardless::gateway {

/// Links a world to gateways in its own process. Receiving from clients and sending to them is up to whoever
/// owns the gateways.
class LocalGatewayLink : public persistence::GatewayLink {
 public:
  LocalGatewayLink(const ReplicationSchema& schema, std::function<Instant()> now)
      : schema_(&schema), now_(std::move(now)) {}

  /// Only once a world is attached. The gateway must last until `remove`, and is kept for the next world.
  void add(Gateway& gateway);
  void remove(GatewayId gateway);

  void attach(const World& world) override;
  std::vector<persistence::GatewayRecord> take_inputs(const World& world,
                                                      std::uint64_t durable_tick) override;
  void publish(const World& world, const persistence::TickRecord& record) override;

 private:
  const ReplicationSchema* schema_;
  std::function<Instant()> now_;
  std::optional<replication::WorldEndpoint> endpoint_;
  std::map<GatewayId, Gateway*> gateways_;
  /// A tick's deltas are applied as of its start.
  Instant tick_began_at_;
};

}  // namespace shardless::gateway
