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
  /// Summed over all ticks.
  TickStatistics counts;
  std::uint64_t faults = 0;
  /// Only in a cluster.
  std::optional<int> workers_wanted;
  /// Only of one in this process.
  std::optional<GatewayStatistics> gateway;
  double layer_wait_ms = 0;
  StoppedBy stopped_by = StoppedBy::ticks;

  void add(const TickStatistics& statistics);
};

struct Report {
  std::string json;
  /// A few lines for people.
  std::string summary;
};

Report make_report(const World& world, const RunTotals& totals, const Result& game_flags,
                   const Result& result);

}  // namespace shardless::server
