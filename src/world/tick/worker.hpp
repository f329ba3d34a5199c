#pragma once

#include "cell/phases/edits.hpp"
#include "world/exchange/exchange.hpp"

namespace shardless {

/// Takes one worker's cells through the phases of a tick. The exchange that follows is left to `exchange`.
class Worker {
 public:
  Worker(const Plan& plan, const Executor& executor, const RunOptions& options, const Placement& placement,
         Interconnect& interconnect)
      : state_(plan, executor, options, placement, interconnect), exchange_(state_) {}

  /// Runs the game's start on the first worker.
  void start_world();
  /// Hands all entities to the cells that the layout now has, with no tick in between.
  void spread(bool is_final);

  /// Also copies what the layers that start in this tick will read.
  void begin_tick(std::uint64_t tick, const TickInputs& inputs);
  /// The tick cannot go on if this leaves the state with a `fatal_failure`.
  void run_tick(const TickInputs& inputs);
  LayerInput take_input(std::size_t layer) { return std::move(layer_inputs_[layer]); }

  /// For a layer's worker: replaces its entities, which must then be spread.
  void load(std::uint64_t tick, LayerInput input);
  LayerOutput run_layer();

  Exchange& exchange() { return exchange_; }
  WorkerState& state() { return state_; }
  const WorkerState& state() const { return state_; }

 private:
  void copy_for_layers();

  WorkerState state_;
  Exchange exchange_;
  std::vector<LayerInput> layer_inputs_;
  /// Whether this tick's index and deliver phases have run.
  bool prepared_ = false;
};

}  // namespace shardless
