#pragma once

#include "sim/fault_report.hpp"
#include "world/link.hpp"
#include "world/post.hpp"
#include "world/round.hpp"
#include "world/timings.hpp"

#include <shardless/world/run_options.hpp>

namespace shardless {

/// All that one worker holds, which the phases of its tick work on.
struct WorkerState {
  WorkerState(const Plan& plan, const Executor& executor, const RunOptions& chosen, const Seat& where,
              Transport& network);
  WorkerState(const WorkerState&) = delete;
  WorkerState& operator=(const WorkerState&) = delete;
  ~WorkerState();

  Site& placeless() const { return *sites.front(); }
  std::span<const std::unique_ptr<Site>> cells() const { return std::span{sites}.subspan(1); }
  /// Throws `InputError` unless the cell is this worker's.
  Site& site_at(const std::optional<CellKey>& cell) const;
  Site& site_of(const CellTree::Node& own_cell) const { return *by_serial_.at(own_cell.serial); }

  bool in_cluster() const { return seat.link != nullptr; }

  void begin_round() { round = Round{transport, round.number() + 1}; }

  /// Sends the round and waits for it. Only for a cluster, in which the others need nothing of this thread.
  void finish_round();

  /// Forgets what the last tick brought.
  void begin_tick(std::uint64_t tick);
  /// Takes over what the sites have to report.
  void gather_reports();
  /// The earliest of the failures that stop a world, or null.
  const Failure* fatal_failure() const;

  /// Makes and drops sites so that they match the layout.
  void adopt_layout();

  void each_site_in_parallel(FunctionRef<void(Site&)> visit) const;

  RunOptions options;
  const Seat& seat;
  Transport& transport;
  WorkerIndex self;
  Environment environment;
  Layout layout;
  /// The site without a cell, then the others in Morton order.
  std::vector<std::unique_ptr<Site>> sites;
  Round round;
  Post post;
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
  absl::flat_hash_map<std::uint64_t, Site*> by_serial_;
};

}  // namespace shardless
