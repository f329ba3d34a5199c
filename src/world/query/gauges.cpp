#include "world/query/gauges.hpp"

#include "base/process/this_process.hpp"
#include "world/scatter_gather.hpp"

namespace shardless {
namespace {

std::vector<WorkerGauge> gauges_here(const World& world) {
  const auto& state = WorldAccess::state(world);
  const std::size_t memory_bytes = resident_bytes();
  std::vector<WorkerGauge> gauges;
  for (const auto& runner : state.workers()) {
    const WorkerState& worker = runner->state();
    gauges.push_back({.label = label_of_this_process(),
                      .memory_bytes = memory_bytes,
                      .entities = worker.statistics.entities,
                      .cells = worker.spatial_cells().size(),
                      .batch_bytes = worker.statistics.batch_bytes,
                      .seconds = worker.seconds.front(),
                      .timers = worker.messaging.delayed.size(),
                      .timeouts = worker.messaging.timeouts.size(),
                      .calls = worker.messaging.calls.size(),
                      .timings = {worker.timings}});
    for (const auto& cell : worker.spatial_cells()) gauges.back().ghosts += cell->data.ghosts.size();
  }
  for (const auto& layer : state.layers) gauges.front().timings.push_back(layer->last_run().timings);
  return gauges;
}

}  // namespace

std::vector<WorkerGauge> read_gauges(const World& world) {
  std::vector<WorkerGauge> gauges;
  for (auto& share : scatter_gather(world, Order::gauges, {}, [&] { return gauges_here(world); }))
    std::ranges::move(share, std::back_inserter(gauges));
  return gauges;
}

Timings timings_of(std::span<const WorkerGauge> workers, const Plan& layer) {
  Timings sum{.last = std::vector<double>(layer.schedule.run_count),
              .total = std::vector<double>(layer.schedule.run_count)};
  for (const WorkerGauge& worker : workers) {
    if (layer.number < worker.timings.size()) sum.add(worker.timings[layer.number]);
  }
  return sum;
}

}  // namespace shardless
