#include "sim/plan.hpp"

#include "sim/dependencies.hpp"
#include "sim/world_rules.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shardless {
namespace {

using detail::Parameter;
using detail::ResourceDefinition;
using detail::Term;
using detail::Use;

std::string term_text(const Term& term) {
  if (term.use == Use::with) return fmt::format("With<{}>", term.type->name);
  if (term.use == Use::without) return fmt::format("Without<{}>", term.type->name);
  return term.optional ? fmt::format("Optional<{}>", term.type->name) : std::string{term.type->name};
}

bool takes(const SystemPlan& system, Parameter::Kind kind) {
  return std::ranges::find(system.arguments, kind, &SystemPlan::Argument::kind) != system.arguments.end();
}

void check_start_system(const SystemPlan& system) {
  if (!system.queries.empty() || !system.views.empty() || system.writes_singleton) {
    throw UsageError("an on_start function takes only Start, and singletons and assets as const T&");
  }
}

void check_tick_system(const SystemPlan& system, const std::vector<SystemPlan>& earlier) {
  if (takes(system, Parameter::Kind::start)) {
    throw UsageError(fmt::format("system '{}' takes Start, which only on_start functions can", system.name));
  }
  if (system.name.empty() || std::ranges::find(earlier, system.name, &SystemPlan::name) != earlier.end()) {
    throw UsageError(fmt::format("each system needs a name of its own, which '{}' is not", system.name));
  }
  if (earlier.size() == max_systems)
    throw UsageError(fmt::format("a game has at most {} systems", max_systems));
}

}  // namespace

Plan::Plan(const detail::GameDefinition& game) : world(game.world), domain(make_domain(game.world)) {
  add_components(game);
  add_resources(game);
  for (const auto& definition : game.start_systems) {
    SystemPlan system = plan_system(definition);
    check_start_system(system);
    system.starts = true;
    system.key = combine(system.key, start_systems.size());
    start_systems.push_back(std::move(system));
  }
  std::vector<std::string> names;
  for (const auto& definition : game.systems) {
    SystemPlan system = plan_system(definition);
    check_tick_system(system, systems);
    names.push_back(system.name);
    systems.push_back(std::move(system));
  }
  dependencies = find_dependencies(*this);
  waves = order_in_waves(names, dependencies);
  for (std::size_t wave = 0; wave < waves.size(); ++wave) {
    for (const std::size_t system : waves[wave]) systems[system].wave = wave;
  }
}

void Plan::add_components(const detail::GameDefinition& game) {
  components.add(detail::value_type<Position>);
  components.add(detail::value_type<Reach>);
  components.add(detail::value_type<SetAside>);
  declared_reach_.resize(Schema::max_types);
  for (const auto& [type, reach] : game.components) {
    const TypeIndex component = components.add(*type);
    if (!reach) continue;
    if (component <= set_aside_component) {
      throw UsageError(fmt::format("{} has no reach of its own; set WorldOptions::reach", type->name));
    }
    check_reach(domain, *reach, fmt::format("the reach of {}", type->name));
    declared_reach_[component] = reach;
  }
  for (const auto& system : game.systems) {
    for (const Parameter& parameter : system.parameters) {
      for (const Term& term : parameter.terms) components.add(*term.type);
    }
  }
}

void Plan::add_resources(const detail::GameDefinition& game) {
  resources = Game{}.singleton<Time>().definition().resources;
  for (const ResourceDefinition& resource : game.resources) {
    if (std::ranges::find(resources, resource.type, &ResourceDefinition::type) != resources.end()) {
      throw UsageError(fmt::format("{} is added to the game twice", resource.name));
    }
    resources.push_back(resource);
  }
}

QueryPlan Plan::plan_query(const std::vector<Term>& terms) const {
  QueryPlan query;
  Filter& filter = query.filter;
  filter.excluded.add(set_aside_component);
  for (const Term& term : terms) {
    const TypeIndex component = components.index_of(*term.type);
    query.components.push_back(component);
    filter.excluded.remove(component);
    if (!term.optional) (term.use == Use::without ? filter.excluded : filter.required).add(component);
    if (term.use == Use::read) filter.reads.add(component);
    if (term.use == Use::write) filter.writes.add(component);
  }
  return query;
}

std::size_t Plan::plan_view(const Parameter& near, const std::string& system) {
  const std::string_view kind = world.dimensions == 2 ? "Near" : "Near3";
  if (near.dimensions != world.dimensions) {
    throw UsageError(fmt::format("system '{}' must use {}, since the world has {} dimensions", system, kind,
                                 world.dimensions));
  }
  std::vector<std::string> texts;
  for (const Term& term : near.terms) texts.push_back(term_text(term));
  const std::string name = fmt::format("{}<{}>", kind, fmt::join(texts, ", "));
  if (const auto same = std::ranges::find(views, name, &ViewPlan::name); same != views.end()) {
    return static_cast<std::size_t>(same - views.begin());
  }

  const QueryPlan query = plan_query(near.terms);
  std::optional<TypeIndex> reach_from;
  query.filter.required.each([&](TypeIndex component) {
    if (declared_reach_[component] > (reach_from ? declared_reach_[*reach_from] : std::nullopt))
      reach_from = component;
  });
  const double reach = declared_reach_[reach_from.value_or(position_component)].value_or(world.reach);
  ViewPlan view{name, query.filter, {}, {}, GridScale{world.dimensions, reach}, reach_from};
  view.filter.required.add(position_component);
  for (std::size_t index = 0; index < near.terms.size(); ++index) {
    const Term& term = near.terms[index];
    if (term.use != Use::read) continue;
    view.values.push_back(query.components[index]);
    view.layouts.push_back({term.type->size, static_cast<std::uint32_t>(detail::lane_words(term)),
                            !detail::lies_in_lanes(term)});
  }
  widest_view = std::max(widest_view, reach);
  views.push_back(std::move(view));
  return views.size() - 1;
}

std::size_t Plan::plan_resource(const Parameter& parameter, const std::string& system) const {
  const auto found = std::ranges::find(resources, parameter.resource, &ResourceDefinition::type);
  if (found == resources.end()) {
    throw UsageError(fmt::format(
        "system '{}' takes {}, which was not added with game.singleton or game.asset; a component "
        "belongs in a Query",
        system, parameter.resource_name));
  }
  const auto index = static_cast<std::size_t>(found - resources.begin());
  if (parameter.writes && (found->kind == ResourceDefinition::Kind::asset || index == time_resource)) {
    throw UsageError(
        fmt::format("system '{0}' cannot write {1}; take it as const {1}&", system, found->name));
  }
  return index;
}

SystemPlan Plan::plan_system(const detail::SystemDefinition& definition) {
  SystemPlan system{.name = definition.name, .key = content_hash(definition.name), .call = definition.call};
  for (const Parameter& parameter : definition.parameters) {
    std::size_t index = 0;
    switch (parameter.kind) {
      case Parameter::Kind::query:
        index = system.queries.size();
        system.queries.push_back(plan_query(parameter.terms));
        break;
      case Parameter::Kind::near:
        index = system.views.emplace_back(plan_view(parameter, system.name));
        break;
      case Parameter::Kind::resource:
        index = plan_resource(parameter, system.name);
        system.writes_singleton = system.writes_singleton || parameter.writes;
        break;
      case Parameter::Kind::start:
        break;
    }
    system.arguments.push_back({parameter.kind, index, parameter.writes});
  }
  return system;
}

std::optional<std::string> Plan::problem_with(TypeIndex component, const void* value) const {
  const auto check = [&](const auto* typed) {
    return domain.valid(*typed) ? std::nullopt : std::optional{domain.problem(*typed)};
  };
  if (component == position_component) return check(static_cast<const Position*>(value));
  if (component == reach_component) return check(static_cast<const Reach*>(value));
  return std::nullopt;
}

float Plan::reach_of(const ComponentSet& entity_components) const {
  std::optional<double> reach;
  entity_components.each([&](TypeIndex component) {
    if (component > set_aside_component)
      reach = std::max(reach, {declared_reach_[component].value_or(world.reach)});
  });
  return static_cast<float>(reach.value_or(world.reach));
}

TableRole Plan::role_of(const ComponentSet& entity_components) const {
  TableRole role;
  role.reach = reach_of(entity_components);
  for (const ViewPlan& view : views) {
    if (!view.filter.matches(entity_components)) continue;
    role.ghosted = role.ghosted | ((view.filter.reads | ComponentSet{position_component, reach_component}) &
                                   entity_components);
    role.order = &view;
  }

  std::size_t first_move = waves.size();
  std::optional<std::size_t> last_search;
  for (const SystemPlan& system : systems) {
    for (const QueryPlan& query : system.queries) {
      if (!query.filter.matches(entity_components)) continue;
      role.active = true;
      role.written = role.written | (query.filter.writes & entity_components);
      if (query.filter.writes.has(position_component)) first_move = std::min(first_move, system.wave);
      if (system.views.empty() || !entity_components.has(position_component)) continue;
      last_search = std::max(last_search, {system.wave});
      role.order = &views[system.views.front()];
    }
  }
  role.searches_after_moving = last_search >= first_move;
  return role;
}

}  // namespace shardless
