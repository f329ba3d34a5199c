// The parts of `Plan` that concern layers.

#include "cell/plan/dependencies.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shardless {
namespace {

std::string writer_of(const Plan& plan, TypeIndex component) {
  const auto system = std::ranges::find_if(plan.schedule.systems, [&](const SystemPlan& candidate) {
    return std::ranges::any_of(candidate.queries,
                               [&](const QueryPlan& query) { return query.filter.writes.has(component); });
  });
  return fmt::format(
      "layer '{}'{}", plan.layer.name,
      system != plan.schedule.systems.end() ? fmt::format(" (system '{}')", system->name) : "");
}

void check_apart(const Plan& first, const Plan& second) {
  if (first.layer.name == second.layer.name)
    throw UsageError(fmt::format("two layers are named '{}'", first.layer.name));
  (first.ownership.writes & second.ownership.writes).each([&](TypeIndex component) {
    throw UsageError(fmt::format("{} is written by {} and by {}; each component has one writing layer",
                                 first.components[component].type->name, writer_of(first, component),
                                 writer_of(second, component)));
  });
}

}  // namespace

void Plan::list_components() {
  for (const ValueType* type : layer.writes) ownership.writes.add(components.index_of(*type));
  for (const DerivationPlan& derivation : hooks.derivations) ownership.writes.add(derivation.result);
  ownership.mentioned =
      ownership.writes | ComponentSet{position_component, reach_component,  set_aside_component,
                                      avatar_component,   anchor_component, space_component,
                                      in_space_component};
  if (faults.lost_tick_component) ownership.mentioned.add(*faults.lost_tick_component);
  if (messaging.answered_component) ownership.mentioned.add(*messaging.answered_component);
  const auto mention = [&](const Filter& filter) {
    ownership.mentioned =
        ownership.mentioned | filter.required | filter.excluded | filter.reads | filter.writes;
    ownership.writes = ownership.writes | filter.writes;
  };
  for (const SystemPlan& system : schedule.systems) {
    for (const QueryPlan& query : system.queries) mention(query.filter);
  }
  for (const ViewPlan& view : space.views) mention(view.filter);
  for (std::size_t index = 0; index < components.size(); ++index) {
    const auto component = static_cast<TypeIndex>(index);
    if (hooks.any || declared_reach_[component]) ownership.mentioned.add(component);
    if (!is_base() && !ownership.writes.has(component)) ownership.foreign.add(component);
    if (!is_base() && ownership.writes.has(component) && components[component].transient) {
      throw UsageError(
          fmt::format("{} cannot be transient, since it must last from one run of layer '{}' to the next",
                      components[component].type->name, layer.name));
    }
  }
}

void Plan::add_layers(const detail::GameDefinition& game) {
  if (game.layers.empty()) return;
  if (game.layers.size() > max_layers)
    throw UsageError(fmt::format("a game has at most {} layers", max_layers));
  for (const detail::LayerDefinition& other : game.layers)
    ownership.own_workers.push_back(other.options.workers);
  channels.add_layer_changes(components);
  list_components();
  for (std::size_t other = 1; is_base() && other <= game.layers.size(); ++other) {
    auto plan = std::make_unique<const Plan>(game, other);
    check_apart(*this, *plan);
    for (const auto& earlier : layers) check_apart(*earlier, *plan);
    ownership.foreign = ownership.foreign | plan->ownership.writes;
    layers.push_back(std::move(plan));
  }
}

bool Plan::concerns(const ComponentSet& entity_components) const {
  const auto matches = [&](const auto& part) { return part.filter.matches(entity_components); };
  return hooks.any || std::ranges::any_of(space.views, matches) ||
         std::ranges::any_of(schedule.systems, [&](const SystemPlan& system) {
           return std::ranges::any_of(system.queries, matches);
         });
}

}  // namespace shardless
