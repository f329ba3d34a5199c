#pragma once

#include "persistence/journal/tick_record.hpp"

#include <shardless/world/world.hpp>

namespace shardless::persistence {

/// A world's gateways, in this process or in others.
class GatewayLink {
 public:
  GatewayLink() = default;
  GatewayLink(const GatewayLink&) = delete;
  GatewayLink& operator=(const GatewayLink&) = delete;
  virtual ~GatewayLink() = default;

  /// Before a world is restored: the last tick that each gateway has had of it. No snapshot waits for a
  /// gateway, so one that lags needs an older snapshot than the newest.
  virtual std::vector<std::uint64_t> confirmed_ticks() { return {}; }
  /// Once the world has been started or restored. The journal is replayed afterwards, since a gateway may
  /// have missed its last ticks.
  virtual void attach(const World& world) = 0;
  /// Before each tick that is not from the journal.
  virtual std::vector<GatewayRecord> take_inputs(const World& world, std::uint64_t durable_tick) = 0;
  /// After every tick.
  virtual void publish(const World& world, const TickRecord& record) = 0;
};

}  // namespace shardless::persistence
