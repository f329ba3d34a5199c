#pragma once

#include "world/input_queue.hpp"
#include "world/publisher.hpp"

namespace shardless {

/// A whole world in one process.
struct World::State {
  State(const Game& game, const RunOptions& chosen);

  void step();

  void each_table(FunctionRef<void(const Table&)> visit) const;
  /// The entity's table and row, or null.
  std::pair<const Table*, std::uint32_t> find(EntityId id) const;

  Plan plan;
  RunOptions options;
  Executor executor;
  std::vector<std::unique_ptr<Transport>> transports;
  std::vector<std::unique_ptr<Worker>> workers;
  InputQueue inputs;
  Publisher publisher;
  std::uint64_t tick;
  TickStatistics statistics;
  bool in_tick = false;

 private:
  void finish_exchange();
};

}  // namespace shardless
