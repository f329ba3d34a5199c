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

CellGauge CellGauge::of(const OwnedCell& owned_cell) {
  return {owned_cell.address.cell, owned_cell.data.info(), owned_cell.seconds.front(), owned_cell.age,
          owned_cell.handed_over};
}

void Timings::gather(std::span<const std::unique_ptr<OwnedCell>> owned_cells) {
  last.clear();
  cell_seconds = 0;
  const OwnedCell* slowest = owned_cells.front().get();
  for (const auto& owned_cell : owned_cells) {
    add_each(last, owned_cell->data.system_seconds);
    std::ranges::fill(owned_cell->data.system_seconds, 0);
    cell_seconds += owned_cell->seconds.front();
    if (owned_cell->seconds.front() > slowest->seconds.front()) slowest = owned_cell.get();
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
