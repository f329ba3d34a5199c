#pragma once

#include "persistence/pipeline/gateway_link.hpp"

namespace shardless::persistence {

class Checkpointer;
class Recorder;
class WorldBackend;

/// Where a tick's inputs come from: the outside world, or a journal.
class InputSource {
 public:
  InputSource() = default;
  InputSource(const InputSource&) = delete;
  InputSource& operator=(const InputSource&) = delete;
  virtual ~InputSource() = default;

  /// Those of the next tick. The record's plain `inputs` are in the world's queue when it returns.
  virtual TickRecord take_inputs(World& world) = 0;
  /// Throws if the source knows what the tick should have led to, and it has not.
  virtual void verify(const World& /*world*/) {}
};

/// Every tick goes through this, whether it is live, recovered or replayed, in one process or in a cluster.
/// What is null is left out.
struct Pipeline {
  WorldBackend* backend = nullptr;
  GatewayLink* gateways = nullptr;
  Recorder* recorder = nullptr;
  Checkpointer* checkpointer = nullptr;

  void run_tick(World& world, InputSource& source) const;
};

}  // namespace shardless::persistence
