#pragma once

#include "world/input_queue.hpp"
#include "world/layer_crew.hpp"
#include "world/publisher.hpp"
#include "world/state_hash.hpp"

namespace shardless {

/// A whole world in one process.
struct World::State {
  State(const Game& game, const RunOptions& chosen);

  void step();

  Workers workers() const { return base.workers(); }
  void each_table(FunctionRef<void(const Table&)> visit) const;
  /// The entity's table and row, or null.
  std::pair<const Table*, std::uint32_t> find(EntityId id) const;
  /// Waits for layers that are running.
  void each_loose(FunctionRef<void(const LooseState&)> visit) const;

  Plan plan;
  RunOptions options;
  Crew base;
  std::vector<std::unique_ptr<LayerCrew>> layers;
  InputQueue inputs;
  Publisher publisher;
  std::uint64_t tick;
  TickStatistics statistics;
  std::vector<LateLayer> late_layers;
  bool in_tick = false;

 private:
  void land_layers();
};

}  // namespace shardless
