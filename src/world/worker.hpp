#pragma once

#include "sim/edits.hpp"
#include "world/balance.hpp"

namespace shardless {

/// Takes one worker through the phases of a tick. It never waits: after a `begin` call, call `advance`
/// until it returns true.
class Worker {
 public:
  /// Starting takes this many passes: spawn, split, weigh the cells, spread them over the workers.
  static constexpr int start_passes = 4;

  Worker(const Plan& plan, const Executor& executor, const RunOptions& options, Transport& transport)
      : state_(plan, executor, options, transport), balancer_(state_) {}

  void begin_start_pass(int pass);
  /// Returns false if a system failed so that the tick cannot go on; see the state's `failures`.
  bool begin_tick(std::uint64_t tick, const TickInputs& inputs);
  bool advance();

  WorkerState& state() { return state_; }
  const WorkerState& state() const { return state_; }

 private:
  enum class Awaiting : std::uint8_t { nothing, first_round, second_round };

  void tick_site(Site& site, std::span<const Edit> edits) const;
  bool gather_reports();
  void send_first_round(const Mailbag& inputs);
  void receive_first_round();
  void send_second_round();
  void receive_second_round();

  WorkerState state_;
  Balancer balancer_;
  Awaiting awaiting_ = Awaiting::nothing;
  /// False until the last pass of the start.
  bool settled_ = false;
};

}  // namespace shardless
