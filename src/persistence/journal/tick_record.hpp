#pragma once

#include <shardless/world/input.hpp>

namespace shardless::persistence {

/// What one gateway has given to one tick. It is stored, so a change to it needs a new `format_version`.
struct GatewayRecord {
  std::uint64_t tick = 0;
  /// 0: the sequencer's own inputs, for users who have no gateway.
  std::uint64_t gateway = 0;
  /// The gateway's batches up to this one are in the world after the tick.
  std::uint64_t last_batch = 0;
  /// Their own `tick` is 0.
  std::vector<WorldInput> inputs{};

  static void describe(auto& field) {
    field("tick", &GatewayRecord::tick);
    field("gateway", &GatewayRecord::gateway);
    field("last_batch", &GatewayRecord::last_batch);
    field("inputs", &GatewayRecord::inputs);
  }
};

/// All that enters one tick, in the order in which it is submitted.
struct TickRecord {
  /// From the program, the services and the inspector.
  std::vector<WorldInput> inputs{};
  std::vector<GatewayRecord> gateways{};
};

}  // namespace shardless::persistence
