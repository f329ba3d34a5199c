#include "world/query/world_query.hpp"

#include "world/query/capture.hpp"
#include "world/world_state.hpp"

namespace shardless {
namespace {

const WorkerState& background_host_of(const World& world) {
  return WorldAccess::state(world).workers()[background_host]->state();
}

}  // namespace

const Plan& plan_of(const World& world) { return WorldAccess::state(world).plan; }

std::shared_ptr<const Plan> shared_plan_of(const World& world) {
  return WorldAccess::state(world).shared_plan;
}

Clock& clock_of(const World& world) { return *WorldAccess::state(world).placement.clock; }

std::span<const WorldInput> queued_inputs(const World& world) {
  return WorldAccess::state(world).inputs.queued(world.tick() + 1);
}

bool had_faults(const World& world) { return WorldAccess::state(world).had_faults; }

std::size_t queued_input_count(const World& world) { return WorldAccess::state(world).inputs.size(); }

const OpenCalls& open_calls_of(const World& world) { return background_host_of(world).messaging.calls; }

double busy_seconds_of(const World& world) { return WorldAccess::state(world).busy_seconds; }

double layer_seconds_of(const World& world) {
  double seconds = 0;
  for (const auto& layer : WorldAccess::state(world).layers) seconds += layer->total_seconds();
  return seconds;
}

bool is_any_layer_running(const World& world) {
  return std::ranges::any_of(WorldAccess::state(world).layers,
                             [](const auto& layer) { return layer->running(); });
}

const void* global_value(const World& world, std::size_t resource) {
  return background_host_of(world).environment.globals.current(resource);
}

const detail::GroupedTotals& totals_of(const World& world, std::size_t tally) {
  return *background_host_of(world).environment.totals[tally];
}

void each_table(const World& world, const ComponentSet& wanted, FunctionRef<void(const Table&)> visit) {
  WorldAccess::state(world).each_table(visit, wanted);
}

void each_message_in_flight(const World& world, ChannelIndex channel,
                            FunctionRef<void(const MessageRef&)> visit) {
  WorldAccess::state(world).each_in_flight(channel,
                                           [&](ChannelIndex, const MessageRef& message) { visit(message); });
}

}  // namespace shardless
