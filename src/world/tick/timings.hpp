#pragma once

#include "world/tick/owned_cell.hpp"

#include <shardless/world/frame.hpp>

namespace shardless {

void add_statistics(TickStatistics& total, const TickStatistics& part);

/// A cell between two ticks, as the inspector and the log tell of it.
struct CellGauge {
  static CellGauge of(const OwnedCell& cell);

  /// None for the cell of the entities without a position.
  std::optional<CellKey> key{};
  CellInfo info{};
  double seconds = 0;
  std::uint32_t age = 0;
  std::vector<std::pair<CellKey, std::uint32_t>> handed_over{};

  static void describe(auto& field) {
    field("key", &CellGauge::key);
    field("info", &CellGauge::info);
    field("seconds", &CellGauge::seconds);
    field("age", &CellGauge::age);
    field("handed_over", &CellGauge::handed_over);
  }
};

/// Where the time of one worker's cells has gone.
struct Timings {
  /// Once the cells have run. It takes their `system_seconds`.
  void gather(std::span<const std::unique_ptr<OwnedCell>> owned_cells);
  void add(const Timings& other);

  /// By `SystemPlan::index`: in the last run, and in all.
  std::vector<double> last{};
  std::vector<double> total{};
  CellGauge slowest_cell{};
  /// Of all cells in the last run, with their systems.
  double cell_seconds = 0;

  static void describe(auto& field) {
    field("last", &Timings::last);
    field("total", &Timings::total);
    field("slowest_cell", &Timings::slowest_cell);
    field("cell_seconds", &Timings::cell_seconds);
  }
};

}  // namespace shardless
