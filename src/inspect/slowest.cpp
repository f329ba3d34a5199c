#include "inspect/slowest.hpp"

#include "inspect/answers.hpp"

#include <fmt/core.h>

namespace shardless::inspect {
namespace {

std::string cell_text(const CellGauge& cell, int dimensions) {
  if (!cell.key) return "that of the entities without a position";
  const auto corner = [&](const Position& at) {
    return dimensions == 3 ? fmt::format("({:g}, {:g}, {:g})", at.x, at.y, at.z)
                           : fmt::format("({:g}, {:g})", at.x, at.y);
  };
  return corner(cell.info.bounds.min) + " to " + corner(cell.info.bounds.max);
}

}  // namespace

std::string name_slowest(const World& world) {
  const std::vector<WorkerGauge> workers = read_gauges(world);
  // Another layer holds up a tick only if it is late.
  const Plan* layer = &plan_of(world);
  std::string text;
  for (const LateLayer& late : world.late_layers()) {
    text += fmt::format("layer '{}' was {:.1f} ms late; ", late.name, late.seconds * 1000);
    for (const auto& other : plan_of(world).layers) {
      if (other->layer.name == late.name) layer = other.get();
    }
  }
  std::vector<SystemTime> times = system_times(world, workers);
  std::erase_if(times, [&](const SystemTime& time) { return time.layer != layer; });
  if (const auto slowest = std::ranges::max_element(times, {}, &SystemTime::last_seconds);
      slowest != times.end())
    text += fmt::format("the slowest system was '{}' ({:.1f} ms over all cells); ", slowest->system->name,
                        slowest->last_seconds * 1000);
  const CellGauge cell = timings_of(workers, *layer).slowest_cell;
  return text + fmt::format("the slowest cell was {} on worker {} ({:.1f} ms, {} entities)",
                            cell_text(cell, layer->world.dimensions), cell.info.worker, cell.seconds * 1000,
                            cell.info.entities);
}

}  // namespace shardless::inspect
