#pragma once

#include "world/input_queue.hpp"
#include "world/tick/frame_publisher.hpp"
#include "world/tick/layer_runner.hpp"
#include "world/tick/remote_workers.hpp"

namespace shardless {

/// A whole world in one process, or one worker's share of a cluster's. On the first worker of a cluster, what
/// reads the world covers all of it; on the others, their share.
struct World::State {
  using VisitMessage = FunctionRef<void(ChannelIndex channel, const MessageRef& message)>;

  /// The world is empty until something is put into a worker's cell without space, and `lay_out` is called.
  State(std::shared_ptr<const Plan> game_plan, const RunOptions& chosen, Placement where);

  void lay_out();
  void step();
  /// From now on, whatever the options said.
  void stop_on_faults();

  Workers workers() const { return base.workers(); }
  /// With `wanted`, the tables of other processes have no other components.
  void each_table(FunctionRef<void(const Table&)> visit,
                  const std::optional<ComponentSet>& wanted = {}) const;
  /// The entity's table and row, or null.
  std::pair<const Table*, std::uint32_t> find(EntityId id) const;
  void each_in_flight(ChannelIndex channel, VisitMessage visit) const;
  /// By the number of the layer.
  std::vector<CellInfo> cells(std::size_t layer) const;
  /// Only in this process. Waits for layers that are running.
  void each_non_entity_state(FunctionRef<void(const NonEntityState&)> visit) const;

  std::shared_ptr<const Plan> shared_plan;
  const Plan& plan;
  Placement placement;
  RunOptions options;
  WorkerGroup base;
  std::vector<std::unique_ptr<LayerRunner>> layers;
  /// Only on the first worker of a cluster.
  std::unique_ptr<RemoteWorkers> remote_workers;
  InputQueue inputs;
  FramePublisher publisher;
  std::uint64_t tick;
  TickStatistics statistics;
  std::vector<LateLayer> late_layers;
  std::vector<Dropped> dropped;
  /// What the cells of all processes took in the last tick, added up.
  double busy_seconds = 0;
  bool had_faults = false;
  bool in_tick = false;

 private:
  void collect_layer_outputs();
  /// Adds up what the exchange has left in all workers, and throws what stops the world. Returns the faults.
  std::vector<Fault> gather_tick_reports(std::uint64_t ended_tick);
};

}  // namespace shardless
