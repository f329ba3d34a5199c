#pragma once

#include "cluster/coordinator/coordinator.hpp"
#include "inspector/inspector.hpp"
#include "server/run_context.hpp"

namespace shardless::server {

/// One way of running a world: in this process, on a cluster, or from a journal. The ticks of each go
/// through `persistence::Pipeline`.
class Driver {
 public:
  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  /// Starts or resumes the world. Returns the tick to stop at, if there is one.
  virtual std::optional<std::uint64_t> open(const RunOptions& options) = 0;
  virtual const World& world() const = 0;
  /// Whether it came from storage.
  virtual bool is_restored() const = 0;
  virtual void subscribe(const FrameOptions& options, World::Subscriber subscriber) = 0;
  virtual void tick() = 0;
  /// Whether to run another tick.
  virtual cluster::Directive directive() = 0;
  /// `ends_run` is false if other workers are to go on with the world.
  virtual void close(bool ends_run) = 0;
  virtual void add_totals(RunTotals& /*totals*/) {}

  // For a run in real time:

  /// Fills in the world, and its gateways.
  virtual void expose(inspector::InspectedWorld& inspected) = 0;
  /// Takes over the pause and the steps that an earlier driver has left.
  virtual void restore_controls(inspector::InspectorState& state) { state.steps_left = 0; }
  /// Before each tick and each wait, once the inspector has had its say.
  virtual void update_controls(inspector::InspectorState& /*state*/) {}
  /// Whether clients have seen the next tick before, so that it need not wait for its time.
  virtual bool is_behind() const { return false; }

  // After a failure:

  /// The edits that were lost with this tick. None if the journal has it.
  virtual std::optional<std::vector<WorldInput>> unjournaled_edits(std::uint64_t /*tick*/) const {
    return std::nullopt;
  }
  /// Frees the world's memory and storage. False for a cluster, which goes on with its other workers.
  virtual bool release() { return true; }
};

}  // namespace shardless::server
