#pragma once

#include "ecs/job_thread.hpp"
#include "world/tick/worker_group.hpp"

namespace shardless {

/// Runs one layer beside the base layer's ticks. Each base worker is paired with one of the layer's, which
/// takes its copies and brings back changes; the layer's own exchange takes the copies on to their cells.
class LayerRunner {
 public:
  LayerRunner(const Plan& plan, const RunOptions& options, const Placement& placement)
      : plan_(&plan),
        clock_(placement.clock),
        worker_group_(plan, options, placement, plan.layer.options.threads),
        thread_(*clock_) {}

  const Plan& plan() const { return *plan_; }

  /// Takes the inputs that `base` has copied, and returns at once.
  void start(std::uint64_t tick, Workers base, std::size_t layer);

  /// The output that has yet to be applied, by worker. Waits for a run that is under way.
  std::span<const LayerOutput> pending();

  bool running() { return thread_.busy(); }
  /// Throws what the last run failed with, if anything. Call it after `pending`.
  void raise_failure() const;
  /// The same, if the cluster fell apart during the run.
  void raise_interruption() const;
  void restore(LayerOutput output);
  /// What all runs took whose output has been applied.
  double total_seconds() const { return total_seconds_; }

  /// Gives the outputs to `base`, or throws what the run failed with. Returns how many seconds it had to
  /// wait.
  double hand_output_to(Workers base);

  /// What the last such run left in this process. Reading it waits for nothing.
  struct LastRun {
    std::vector<CellGauge> cells;
    Timings timings;
  };
  const LastRun& last_run() const { return last_run_; }

  /// Waits like `pending`.
  Workers workers();

 private:
  void run(std::uint64_t tick);

  const Plan* plan_;
  Clock* clock_;
  WorkerGroup worker_group_;
  std::vector<LayerInput> inputs_;
  std::vector<LayerOutput> outputs_;
  std::exception_ptr failure_;
  LastRun last_run_;
  double run_seconds_ = 0;
  double total_seconds_ = 0;
  bool interrupted_ = false;
  bool laid_out_ = false;
  /// Last, so that it ends before what it works on goes.
  JobThread thread_;
};

}  // namespace shardless
