#include "cell/plan/plan.hpp"

#include "cell/plan/dependencies.hpp"
#include "cell/plan/option_checks.hpp"
#include "cell/plan/system_planner.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shardless {

using detail::Parameter;
using detail::QueryTerm;
using detail::ResourceDefinition;
using detail::Use;

Plan::Plan(const detail::GameDefinition& game, std::size_t layer_number)
    : number(layer_number),
      layer(is_base() ? detail::LayerDefinition{"base", {}} : game.layers[number - 1]),
      world(game.world),
      domain(make_domain(game.world)) {
  migrations = game.migrations;
  space.whole_regions = game.whole_regions;
  prediction.position_step = game.position_step;
  prediction.teleport_distance = game.teleport_distance;
  check_layer(layer, domain);
  for (const Box& region : space.whole_regions) check_region(region);
  world.reach = layer.options.reach.value_or(world.reach);
  add_components(game);
  add_resources(game);
  for (const auto& message : game.messages) channels.declare(message);
  for (const ValueType* type : game.client_bound)
    channels[channels.add({type})].max_to_clients = game.max_client_bound;
  add_services(game);
  add_systems(game);
  add_engine_state(game);
  add_hooks(game);
  add_roundings(game);
  add_layers(game);
  find_shareable();
}

void Plan::find_shareable() {
  // Hooks and roundings read a ghost's columns.
  if (hooks.any || !prediction.roundings.empty()) return;
  for (const ViewPlan& view : space.views) {
    for (const TypeIndex component : view.values) {
      if (detail::is_costly_to_copy(*components[component].type)) space.shareable.add(component);
    }
  }
}

void Plan::add_systems(const detail::GameDefinition& game) {
  using Stage = SystemPlan::Stage;
  if (game.start_systems.size() + game.systems.size() + game.background_systems.size() > max_systems)
    throw UsageError(fmt::format("a game has at most {} systems", max_systems));
  SystemPlanner planner{*this};
  engine.arrival = planner.plan_for_engine("arrival hooks");
  for (const bool is_last : {false, true}) {
    for (const auto& system : game.systems) {
      if (system.is_last != is_last) continue;
      if (auto own = planner.plan(system, Stage::tick)) schedule.systems.push_back(std::move(*own));
    }
  }
  engine.store_commit = planner.plan_for_engine("the store");
  engine.departure = planner.plan_for_engine("departure hooks");
  for (const auto& system : game.background_systems) {
    if (auto own = planner.plan(system, Stage::background))
      schedule.background_systems.push_back(std::move(*own));
  }
  for (const auto& system : game.start_systems) {
    auto own = planner.plan(system, Stage::start);
    if (!own) continue;
    own->key = combine(own->key, schedule.start_systems.size());
    schedule.start_systems.push_back(std::move(*own));
  }
  schedule.run_count = planner.finish();

  std::vector<std::string> names;
  names.reserve(schedule.systems.size());
  for (const SystemPlan& system : schedule.systems) names.push_back(system.name);
  schedule.dependencies = find_dependencies(*this);
  schedule.waves = order_in_waves(names, schedule.dependencies);
  for (std::size_t wave = 0; wave < schedule.waves.size(); ++wave) {
    for (const std::size_t system : schedule.waves[wave]) schedule.systems[system].wave = wave;
  }
  engine.store_commit.wave = engine.departure.wave = engine.attachment.wave = engine.spaces.wave =
      schedule.waves.size();
}

void Plan::add_services(const detail::GameDefinition& game) {
  services = game.services;
  for (std::size_t index = 0; index < services.size(); ++index) {
    ChannelPlan& channel = channels[channels.add({services[index].type})];
    if (channel.service) throw UsageError(fmt::format("two services take {}", channel.name));
    if (const std::size_t limit = services[index].options.max_open_calls;
        limit == 0 || limit > max_open_calls) {
      throw UsageError(fmt::format("the max_open_calls of {} is {}; it must be from 1 to {}", channel.name,
                                   limit, max_open_calls));
    }
    channel.service = index;
  }
}

void Plan::add_hooks(const detail::GameDefinition& game) {
  hooks.store = game.store;
  hooks.any = std::ranges::any_of(schedule.systems, &SystemPlan::exclusive);
  for (const detail::Derivation& derivation : game.derivations) {
    if (components.index_of(*derivation.result) == position_component)
      space.position_sources.push_back(plan_query(derivation.terms).filter);
  }
  if (!is_base()) return;
  for (const detail::HooksDefinition& definition : game.hooks) {
    if (std::ranges::find(hooks.classes, definition.type, &detail::HooksDefinition::type) !=
        hooks.classes.end())
      throw UsageError(fmt::format("{} is added to the game twice", definition.name));
    hooks.classes.push_back(definition);
    hooks.has_cell_topics = hooks.has_cell_topics || definition.has_topics;
  }
  hooks.any = hooks.any || !hooks.classes.empty();
  for (std::size_t resource = 0; resource < resources.size() && (hooks.any || !game.layers.empty());
       ++resource)
    schedule.read_by_cells[resource] = !resources[resource].background_only;
  for (const detail::Derivation& derivation : game.derivations) {
    hooks.derivations.push_back(
        {{.name = derivation.name, .index = UINT16_MAX, .wave = schedule.waves.size()},
         plan_query(derivation.terms),
         components.index_of(*derivation.result),
         derivation.compute});
  }
}

std::optional<std::size_t> GameTypes::find_resource(std::type_index type) const {
  const auto found = std::ranges::find(resources, type, &ResourceDefinition::type);
  return found == resources.end() ? std::nullopt : std::optional<std::size_t>{found - resources.begin()};
}

std::optional<std::size_t> GameTypes::find_tally(std::type_index type) const {
  const auto found = std::ranges::find(tallies, type, &TallyPlan::type);
  return found == tallies.end() ? std::nullopt : std::optional<std::size_t>{found - tallies.begin()};
}

void Plan::add_components(const detail::GameDefinition& game) {
  components.add(detail::value_type<Position>);
  components.add(detail::value_type<Reach>);
  components.add(detail::value_type<SetAside>);
  components.add(detail::value_type<Avatar>);
  components.add(detail::value_type<Subscriptions>);
  components.add(detail::value_type<Attached>);
  components.add(detail::value_type<Orientation>);
  components.add(detail::value_type<Anchor>);
  components.add(detail::value_type<Space>);
  components.add(detail::value_type<InSpace>);
  declared_reach_.resize(Schema::max_types);
  for (const auto& [type, reach, ghosted, transient] : game.components) {
    const TypeIndex component = components.add(*type);
    if (ghosted) space.always_ghosted.add(component);
    if (transient && component < first_game_component)
      throw UsageError(fmt::format("{} cannot be transient", type->name));
    if (transient) components.make_transient(component);
    if (!reach) continue;
    if (component < first_game_component) {
      throw UsageError(fmt::format("{} has no reach of its own; set WorldOptions::reach", type->name));
    }
    check_reach(domain, *reach, fmt::format("the reach of {}", type->name));
    declared_reach_[component] = reach;
  }
  for (const auto& system : game.systems) {
    for (const Parameter& parameter : system.parameters) {
      for (const QueryTerm& term : parameter.terms) components.add(*term.type);
    }
  }
  for (const auto& derivation : game.derivations) {
    for (const QueryTerm& term : derivation.terms) components.add(*term.type);
  }
}

void Plan::add_resources(const detail::GameDefinition& game) {
  resources = Game{}.singleton<Time>().definition().resources;
  for (const ResourceDefinition& resource : game.resources) {
    if (find_resource(resource.type)) {
      throw UsageError(fmt::format("{} is added to the game twice", resource.name));
    }
    // Describing a type checks its fields.
    if (resource.plain_data != nullptr) resource.plain_data->shape();
    resources.push_back(resource);
  }
  schedule.read_by_cells.resize(resources.size());
}

QueryPlan Plan::plan_query(const std::vector<QueryTerm>& terms) const {
  QueryPlan query;
  Filter& filter = query.filter;
  filter.excluded.add(set_aside_component);
  for (const QueryTerm& term : terms) {
    const TypeIndex component = components.index_of(*term.type);
    query.components.push_back(component);
    filter.excluded.remove(component);
    if (!term.optional) (term.use == Use::without ? filter.excluded : filter.required).add(component);
    if (term.use == Use::read) filter.reads.add(component);
    if (term.use == Use::write) filter.writes.add(component);
  }
  return query;
}

std::optional<std::string> Plan::problem_with_built_in(TypeIndex component, const void* value) const {
  const auto check = [&](const auto* typed) {
    return domain.valid(*typed) ? std::nullopt : std::optional{domain.problem(*typed)};
  };
  if (component == position_component) return check(static_cast<const Position*>(value));
  if (component == reach_component) return check(static_cast<const Reach*>(value));
  if (component == attached_component && world.attachment_reach == 0)
    return "Attached needs a WorldOptions::attachment_reach above 0";
  if (component == subscriptions_component) {
    const std::size_t topics = static_cast<const Subscriptions*>(value)->topics.size();
    if (topics > max_subscriptions)
      return fmt::format("it subscribes to {} topics; max_subscriptions is {}", topics, max_subscriptions);
  }
  if (component == anchor_component) return "only the engine adds AttachedAnchor";
  return std::nullopt;
}

}  // namespace shardless
