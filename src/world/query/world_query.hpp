#pragma once

#include "base/system/clock.hpp"
#include "cell/plan/plan.hpp"
#include "ecs/table.hpp"
#include "world/messages/open_calls.hpp"

#include <shardless/world/world.hpp>

/// What the parts above `world` may read of one between two ticks, beyond its public interface.
namespace shardless {

/// The base layer's.
const Plan& plan_of(const World& world);
/// The same, for a reader that may outlive the world.
std::shared_ptr<const Plan> shared_plan_of(const World& world);
Clock& clock_of(const World& world);

std::size_t queued_input_count(const World& world);
/// Those that have been submitted for the next tick, in that order.
std::span<const WorldInput> queued_inputs(const World& world);
/// Whether a fault was contained in the last tick.
bool had_faults(const World& world);
/// The whole world's, but none on the other workers of a cluster.
const OpenCalls& open_calls_of(const World& world);

/// What the cells of all processes took in the last tick, added up.
double busy_seconds_of(const World& world);
/// What all the layers' runs took whose output has been applied.
double layer_seconds_of(const World& world);
bool is_any_layer_running(const World& world);

/// As the background worker left it. `resource` is an index into the plan's.
const void* global_value(const World& world, std::size_t resource);
/// What the last tick added to one of the plan's tallies.
const detail::GroupedTotals& totals_of(const World& world, std::size_t tally);

// On the first worker of a cluster, these two cover all processes.

/// The tables of other processes have only the `wanted` components.
void each_table(const World& world, const ComponentSet& wanted, FunctionRef<void(const Table&)> visit);
/// The messages that arrive in the next tick.
void each_message_in_flight(const World& world, ChannelIndex channel,
                            FunctionRef<void(const MessageRef&)> visit);

}  // namespace shardless
