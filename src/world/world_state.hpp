#pragma once

#include "world/input_queue.hpp"
#include "world/layer_crew.hpp"
#include "world/publisher.hpp"
#include "world/state_hash.hpp"

namespace shardless {

/// A whole world in one process.
struct World::State {
  /// The world is empty until something is put into a worker's cell without space, and `lay_out` is called.
  State(std::shared_ptr<const Plan> game_plan, const RunOptions& chosen);

  void lay_out();
  void step();

  Workers workers() const { return base.workers(); }
  void each_table(FunctionRef<void(const Table&)> visit) const;
  /// The entity's table and row, or null.
  std::pair<const Table*, std::uint32_t> find(EntityId id) const;
  /// Waits for layers that are running.
  void each_loose(FunctionRef<void(const LooseState&)> visit) const;

  std::shared_ptr<const Plan> shared_plan;
  const Plan& plan;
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
