#include "cell/plan/option_checks.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless {
namespace {

Domain::Axis make_axis(const WorldOptions& world, int axis) {
  using Edge = Domain::Axis::Edge;
  const double min = world.bounds.min[axis];
  const double max = world.bounds.max[axis];
  const bool free_height =
      axis == 2 && (world.dimensions == 2 || (!world.split_height && min == 0 && max == 0));
  if (world.edges == Edges::open || free_height) return {Edge::open, -max_coordinate, max_coordinate};
  if (!(min < max && min >= -max_coordinate && max <= max_coordinate)) {
    throw UsageError(
        fmt::format("WorldOptions::bounds runs from {} to {} along {}; it needs min < max, both within {}",
                    min, max, "xyz"[axis], max_coordinate));
  }
  return {world.edges == Edges::wrap ? Edge::wrap : Edge::clamp, min, max};
}

}  // namespace

Domain make_domain(const WorldOptions& world) {
  if (world.dimensions != 2 && world.dimensions != 3) {
    throw UsageError(fmt::format("WorldOptions::dimensions is {}; it must be 2 or 3", world.dimensions));
  }
  if (!(world.tick_hz >= 1e-9 && world.tick_hz <= 1e9)) {
    throw UsageError(fmt::format("WorldOptions::tick_hz is {}; it must be from 1e-9 to 1e9", world.tick_hz));
  }
  if (world.edges == Edges::open && world.bounds != Box{}) {
    throw UsageError(
        "WorldOptions::bounds is set, but the edges are open; choose Edges::clamp or Edges::wrap");
  }
  Domain domain{world.dimensions, {make_axis(world, 0), make_axis(world, 1), make_axis(world, 2)}, max_reach};
  check_reach(domain, world.reach, "WorldOptions::reach");
  if (!(world.attachment_reach >= 0 && world.attachment_reach < domain.reach_limit() / 2)) {
    throw UsageError(
        fmt::format("WorldOptions::attachment_reach is {}; it must be at least 0 and less than {:g}",
                    world.attachment_reach, domain.reach_limit() / 2));
  }
  return domain;
}

void check_layer(const detail::LayerDefinition& layer, const Domain& domain) {
  if (layer.name.empty()) throw UsageError("each layer needs a name");
  const auto check = [&](std::string_view option, std::int64_t value, std::int64_t least, std::int64_t most) {
    if (value < least || value > most)
      throw UsageError(fmt::format("`{}` of layer '{}' is {}; it must be from {} to {}", option, layer.name,
                                   value, least, most));
  };
  check("every", layer.options.every, 1, max_layer_period);
  check("threads", layer.options.threads, 1, max_threads);
  check("workers", layer.options.workers, 0, max_workers);
  if (layer.options.reach)
    check_reach(domain, *layer.options.reach, fmt::format("the reach of layer '{}'", layer.name));
}

void check_region(const Box& region) {
  for (int axis = 0; axis < 3; ++axis) {
    if (std::isfinite(region.min[axis]) && region.min[axis] <= region.max[axis]) continue;
    throw UsageError(fmt::format("a region to keep whole runs from {} to {} along {}", region.min[axis],
                                 region.max[axis], "xyz"[axis]));
  }
}

void check_reach(const Domain& domain, double reach, std::string_view setting) {
  if (!(reach >= min_reach && reach <= max_reach)) {
    throw UsageError(fmt::format("{} is {}; it must be from {} to {}", setting, reach, min_reach, max_reach));
  }
  if (reach >= domain.reach_limit()) {
    throw UsageError(fmt::format("{} is {}, but a wrapping side is only {}; it must exceed twice any reach",
                                 setting, reach, 2 * domain.reach_limit()));
  }
}

}  // namespace shardless
