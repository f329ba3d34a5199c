#include "inspector/monitoring/overrun_report.hpp"

#include "base/system/activity.hpp"
#include "inspector/api/responses.hpp"

#include <fmt/ranges.h>

#include <numeric>

namespace shardless::inspector {
namespace {

struct TickPart {
  std::string name;
  double seconds = 0;
};

std::string cell_text(const CellGauge& cell, int dimensions) {
  if (!cell.key) return "that of the entities without a position";
  const auto corner = [&](const Position& at) {
    return dimensions == 3 ? fmt::format("({:g}, {:g}, {:g})", at.x, at.y, at.z)
                           : fmt::format("({:g}, {:g})", at.x, at.y);
  };
  return corner(cell.info.bounds.min) + " to " + corner(cell.info.bounds.max);
}

/// The share of the cells' time that their systems have had.
double share_of_systems(const Timings& timings) {
  const double systems = std::reduce(timings.last.begin(), timings.last.end());
  return systems < timings.cell_seconds ? systems / timings.cell_seconds : 1;
}

std::string list_parts(std::vector<TickPart> parts, double least_seconds) {
  std::ranges::sort(parts, std::greater{}, &TickPart::seconds);
  std::vector<std::string> texts;
  for (const auto& [name, seconds] : parts) {
    if (texts.empty() || seconds >= least_seconds)
      texts.push_back(fmt::format("{} ({:.1f} ms)", name, seconds * 1000));
  }
  return fmt::format("the time went to {}", fmt::join(texts, ", then to "));
}

/// What stands out in a layer whose cells have held the tick up for `seconds`.
std::string name_within(const World& world, std::span<const WorkerGauge> workers, const Plan& layer,
                        double seconds, double least_seconds) {
  if (seconds < least_seconds) return {};
  const Timings timings = timings_of(workers, layer);
  std::vector<SystemTime> times = system_times(world, workers);
  std::erase_if(times, [&](const SystemTime& time) { return time.layer != &layer; });
  std::string text;
  if (const auto slowest = std::ranges::max_element(times, {}, &SystemTime::last_seconds);
      slowest != times.end() && seconds * share_of_systems(timings) >= least_seconds)
    text = fmt::format("; the slowest system was '{}' ({:.1f} ms over all cells)", slowest->system->name,
                       slowest->last_seconds * 1000);
  const CellGauge& cell = timings.slowest_cell;
  return text + fmt::format("; the slowest cell was {} on worker {} ({:.1f} ms, {} entities)",
                            cell_text(cell, layer.world.dimensions), cell.info.worker, cell.seconds * 1000,
                            cell.info.entities);
}

}  // namespace

std::string name_slowest(const World& world) {
  std::vector<TickPart> parts;
  double total = 0;
  double in_world = 0;
  for (const auto& [label, spent] : TimedActivity::take_times()) {
    total += in_seconds(spent);
    if (label.kind == Activity::Kind::tick) {
      in_world = in_seconds(spent);
    } else {
      parts.push_back({label.text(), in_seconds(spent)});
    }
  }
  const double listed = total / 10;
  const double threshold = total / 4;

  // Every worker waits for the slowest, and for a layer that is late on any.
  const std::vector<WorkerGauge> workers = read_gauges(world);
  const Plan& base = plan_of(world);
  const double in_cells = std::ranges::max_element(workers, {}, &WorkerGauge::seconds)->seconds;
  const double in_systems = in_cells * share_of_systems(timings_of(workers, base));
  parts.push_back({"systems", in_systems});
  parts.push_back({"indexing, delivering and committing in cells", in_cells - in_systems});
  double in_exchange = in_world - in_cells;
  std::string details = name_within(world, workers, base, in_cells, threshold);
  std::string late_layers;
  for (const LateLayer& late : world.late_layers()) {
    parts.push_back({fmt::format("waiting for layer '{}'", late.name), late.seconds});
    in_exchange -= late.seconds;
    if (late.seconds < threshold) continue;
    late_layers += fmt::format("layer '{}' was {:.1f} ms late; ", late.name, late.seconds * 1000);
    for (const auto& layer : base.layers) {
      if (layer->layer.name == late.name)
        details += name_within(world, workers, *layer, late.seconds, threshold);
    }
  }
  parts.push_back({"the exchange between cells and workers", in_exchange});
  return late_layers + list_parts(std::move(parts), listed) + details;
}

}  // namespace shardless::inspector
