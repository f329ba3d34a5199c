#include "world/tick/timings.hpp"

namespace shardless {
namespace {

void add_each(std::vector<double>& sums, std::span<const double> parts) {
  sums.resize(std::max(sums.size(), parts.size()));
  for (std::size_t index = 0; index < parts.size(); ++index) sums[index] += parts[index];
}

}  // namespace

void add_statistics(TickStatistics& total, const TickStatistics& part) {
  auto add = [&](std::string_view, std::size_t TickStatistics::* count) { total.*count += part.*count; };
  TickStatistics::describe(add);
}

CellGauge CellGauge::of(const OwnedCell& cell) {
  return {cell.address.cell, cell.data.info(), cell.seconds.front(), cell.age, cell.handed_over};
}

void Timings::gather(std::span<const std::unique_ptr<OwnedCell>> owned_cells) {
  last.clear();
  cell_seconds = 0;
  const OwnedCell* slowest = owned_cells.front().get();
  for (const auto& cell : owned_cells) {
    add_each(last, cell->data.system_seconds);
    std::ranges::fill(cell->data.system_seconds, 0);
    cell_seconds += cell->seconds.front();
    if (cell->seconds.front() > slowest->seconds.front()) slowest = cell.get();
  }
  add_each(total, last);
  slowest_cell = CellGauge::of(*slowest);
}

void Timings::add(const Timings& other) {
  add_each(last, other.last);
  add_each(total, other.total);
  cell_seconds += other.cell_seconds;
  if (other.slowest_cell.seconds > slowest_cell.seconds) slowest_cell = other.slowest_cell;
}

}  // namespace shardless
