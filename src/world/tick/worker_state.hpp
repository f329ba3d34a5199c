#pragma once

#include "cell/faults/fault_report.hpp"
#include "world/exchange/round.hpp"
#include "world/messages/message_state.hpp"
#include "world/tick/cluster_link.hpp"
#include "world/tick/timings.hpp"

#include <shardless/world/run_options.hpp>

namespace shardless {

/// All that one worker holds, which the phases of its tick work on.
struct WorkerState {
  WorkerState(const Plan& plan, const Executor& executor, const RunOptions& chosen, const Placement& where,
              Interconnect& network);
  WorkerState(const WorkerState&) = delete;
  WorkerState& operator=(const WorkerState&) = delete;
  ~WorkerState();

  OwnedCell& placeless() const { return *owned_cells.front(); }
  std::span<const std::unique_ptr<OwnedCell>> spatial_cells() const {
    return std::span{owned_cells}.subspan(1);
  }
  /// Throws `InputError` unless the cell is this worker's.
  OwnedCell& cell_at(const std::optional<CellKey>& cell) const;
  OwnedCell& owned_cell_of(const CellTree::Node& own_cell) const { return *by_serial_.at(own_cell.serial); }

  bool in_cluster() const { return placement.link != nullptr; }

  void begin_round() { round = Round{interconnect, round.number() + 1}; }

  /// Sends the round and waits for it. Only for a cluster, in which the others need nothing of this thread.
  void finish_round();

  /// Forgets what the last tick brought.
  void begin_tick(std::uint64_t tick);
  /// Takes over what the cells have to report.
  void gather_reports();
  /// The earliest of the failures that stop a world, or null.
  const Failure* fatal_failure() const;

  /// Makes and drops cells so that they match the layout.
  void adopt_layout();

  void each_cell_in_parallel(FunctionRef<void(OwnedCell&)> visit) const;

  RunOptions options;
  const Placement& placement;
  Interconnect& interconnect;
  WorkerIndex self;
  Environment environment;
  Layout layout;
  /// The cell without space, then the others in Morton order.
  std::vector<std::unique_ptr<OwnedCell>> owned_cells;
  Round round;
  MessageState messaging;
  /// What every worker proposed at the end of the last tick.
  std::vector<Proposal> proposals;
  /// What its cells took in the last few ticks, the latest first.
  std::array<double, 7> seconds{};
  Timings timings;

  // What this tick has brought.
  TickStatistics statistics;
  std::vector<Failure> failures;
  /// See `LayerOutput::restored`.
  FaultReport restored_report;
  std::vector<EntityId> despawned;
  bool ended = false;

 private:
  std::uint64_t adopted_version_ = 0;
  absl::flat_hash_map<std::uint64_t, OwnedCell*> by_serial_;
};

}  // namespace shardless
