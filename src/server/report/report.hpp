#pragma once

#include <shardless/app/result.hpp>
#include <shardless/gateway/statistics.hpp>
#include <shardless/world/world.hpp>

#include "server/report/tick_times.hpp"

namespace shardless::server {

enum class StoppedBy : std::uint8_t { ticks, signal, game };

/// What a run adds up as it goes.
struct RunTotals {
  TickTimes times;
  std::uint64_t handovers = 0;
  std::uint64_t splits = 0;
  std::uint64_t merges = 0;
  std::uint64_t faults = 0;
  std::uint64_t batches = 0;
  std::uint64_t batch_bytes = 0;
  /// Only in a cluster.
  std::optional<int> workers_wanted;
  /// Only of one in this process.
  std::optional<GatewayStatistics> gateway;
  double layer_wait_ms = 0;
  StoppedBy stopped_by = StoppedBy::ticks;

  void add(const TickStatistics& statistics) {
    handovers += statistics.handovers;
    splits += statistics.splits;
    merges += statistics.merges;
    batches += statistics.batches;
    batch_bytes += statistics.batch_bytes;
  }
};

struct Report {
  std::string json;
  /// A few lines for people.
  std::string summary;
};

Report make_report(const World& world, const RunTotals& totals, const Result& result);

}  // namespace shardless::server
