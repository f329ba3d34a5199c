#include "world/timings.hpp"

namespace shardless {
namespace {

void add_each(std::vector<double>& sums, std::span<const double> parts) {
  sums.resize(std::max(sums.size(), parts.size()));
  for (std::size_t index = 0; index < parts.size(); ++index) sums[index] += parts[index];
}

}  // namespace

CellGauge CellGauge::of(const Site& site) {
  return {site.address.cell, site.data.info(), site.seconds.front(), site.age, site.handed_over};
}

void Timings::gather(std::span<const std::unique_ptr<Site>> sites) {
  last.clear();
  cell_seconds = 0;
  const Site* slowest = sites.front().get();
  for (const auto& site : sites) {
    add_each(last, site->data.system_seconds);
    std::ranges::fill(site->data.system_seconds, 0);
    cell_seconds += site->seconds.front();
    if (site->seconds.front() > slowest->seconds.front()) slowest = site.get();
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
