#include "cell/plan/system_planner.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace shardless {
namespace {

using detail::Parameter;
using detail::QueryTerm;
using detail::ResourceDefinition;
using detail::Use;
using Kind = Parameter::Kind;
using Stage = SystemPlan::Stage;

std::string term_text(const QueryTerm& term) {
  if (term.use == Use::with) return fmt::format("With<{}>", term.type->name);
  if (term.use == Use::without) return fmt::format("Without<{}>", term.type->name);
  return term.optional ? fmt::format("Optional<{}>", term.type->name) : std::string{term.type->name};
}

bool is_for_events(const Parameter& parameter) {
  return parameter.kind == Kind::events || parameter.kind == Kind::drain;
}

void check_stage(Kind kind, const SystemPlan& system) {
  if (kind == Kind::resource) return;
  if (system.stage == Stage::start && kind != Kind::start) {
    throw UsageError("an on_start function takes only Start, globals, and singletons and assets as const T&");
  }
  const auto refuse = [&](std::string_view what, std::string_view who) {
    throw UsageError(fmt::format("system '{}' takes {}, which only {} can", system.name, what, who));
  };
  if (system.stage != Stage::start && kind == Kind::start) refuse("Start", "on_start functions");
  const bool for_background = kind == Kind::background || kind == Kind::totals;
  if (system.stage == Stage::tick && for_background)
    refuse(kind == Kind::totals ? "Totals" : "Background", "a system added with game.background");
  if (system.stage == Stage::background && !for_background && kind != Kind::mail) {
    throw UsageError(fmt::format(
        "the background worker has no entities, so system '{}' takes only Background, Mail, Totals, globals, "
        "singletons and assets",
        system.name));
  }
}

}  // namespace

std::size_t SystemPlanner::plan_view(const Parameter& near, const SystemPlan& system) {
  const std::string_view kind = plan_.world.dimensions == 2 ? "Near" : "Near3";
  if (near.dimensions != plan_.world.dimensions) {
    throw UsageError(fmt::format("system '{}' must use {}, since the world has {} dimensions", system.name,
                                 kind, plan_.world.dimensions));
  }
  std::vector<std::string> texts;
  for (const QueryTerm& term : near.terms) texts.push_back(term_text(term));
  const std::string name = fmt::format("{}<{}>", kind, fmt::join(texts, ", "));
  const bool is_rounded = system.is_shared && plan_.prediction.position_step != 0;
  const auto same = std::ranges::find_if(plan_.space.views, [&](const ViewPlan& view) {
    return view.name == name && view.is_rounded == is_rounded;
  });
  if (same != plan_.space.views.end()) return static_cast<std::size_t>(same - plan_.space.views.begin());

  const QueryPlan query = plan_.plan_query(near.terms);
  std::optional<TypeIndex> reach_from;
  query.filter.required.each([&](TypeIndex component) {
    if (plan_.declared_reach_[component] > (reach_from ? plan_.declared_reach_[*reach_from] : std::nullopt))
      reach_from = component;
  });
  const double reach =
      plan_.declared_reach_[reach_from.value_or(position_component)].value_or(plan_.world.reach);
  ViewPlan view{name, query.filter, {}, reach, reach_from, is_rounded};
  view.filter.required.add(position_component);
  for (std::size_t index = 0; index < near.terms.size(); ++index) {
    if (near.terms[index].use == Use::read) view.values.push_back(query.components[index]);
  }
  plan_.space.widest_view = std::max(plan_.space.widest_view, reach);
  plan_.space.views.push_back(std::move(view));
  return plan_.space.views.size() - 1;
}

std::size_t SystemPlanner::plan_resource(const Parameter& parameter, SystemPlan& system) {
  const auto index = plan_.find_resource(parameter.resource);
  if (!index) {
    throw UsageError(
        fmt::format("system '{}' takes {}, which was not added with game.singleton, game.global or "
                    "game.asset; a component "
                    "belongs in a Query",
                    system.name, parameter.resource_name));
  }
  const ResourceDefinition& resource = plan_.resources[*index];
  const bool in_cells = system.stage == Stage::tick;
  if (in_cells && resource.background_only)
    throw UsageError(fmt::format("system '{}' takes {}, which only the background worker can read",
                                 system.name, resource.name));
  if (in_cells) plan_.schedule.read_by_cells[*index] = true;
  if (!parameter.writes) return *index;

  const bool is_singleton = resource.kind == ResourceDefinition::Kind::singleton && *index != time_resource;
  const bool is_global = resource.kind == ResourceDefinition::Kind::global;
  if (!(in_cells ? is_singleton : is_global)) {
    throw UsageError(fmt::format("system '{0}' cannot write {1}; take it as const {1}&{2}", system.name,
                                 resource.name,
                                 is_global ? ", and write it in a system added with game.background" : ""));
  }
  system.writes_singleton = system.writes_singleton || is_singleton;
  return *index;
}

std::size_t SystemPlanner::plan_tally(const Parameter& parameter) {
  if (!plan_.find_tally(parameter.resource)) {
    if (std::ranges::find(plan_.tallies, parameter.resource_name, &TallyPlan::name) != plan_.tallies.end())
      throw UsageError(fmt::format("two tallies are named {}", parameter.resource_name));
    plan_.tallies.push_back({parameter.resource, parameter.resource_name});
  }
  const std::size_t tally = *plan_.find_tally(parameter.resource);
  if (parameter.kind == Kind::tally) filled_tallies_.insert(tally);
  return tally;
}

ChannelIndex SystemPlanner::plan_channel(const Parameter& parameter, const SystemPlan& system) {
  const ChannelIndex index = plan_.channels.add(parameter.channel, is_for_events(parameter));
  ChannelPlan& channel = plan_.channels[index];
  if (parameter.kind == Kind::drain && !channel.claims.empty()) {
    throw UsageError(
        fmt::format("system '{}' drains {}, which is drained already; one system drains each event",
                    system.name, channel.name));
  }
  if (parameter.kind == Kind::drain || parameter.kind == Kind::inbox)
    channel.claims.push_back(system.queries.back().filter);
  if (parameter.kind == Kind::events &&
      (channel.producers.empty() || channel.producers.back() != system.index))
    channel.producers.push_back(system.index);
  if (parameter.kind != Kind::mail) return index;

  if (system.stage == Stage::tick && (channel.channel.returned || channel.channel.unclaimed)) {
    throw UsageError(
        fmt::format("system '{}' takes Mail<{}>, which no cell gets; read it in the background worker",
                    system.name, channel.name));
  }
  (system.stage == Stage::background ? channel.background_reads : channel.cells_read) = true;
  return index;
}

SystemPlan::Argument SystemPlanner::plan_argument(const Parameter& parameter, SystemPlan& system) {
  check_stage(parameter.kind, system);
  SystemPlan::Argument argument{.kind = parameter.kind, .writes = parameter.writes};
  switch (parameter.kind) {
    case Kind::query:
    case Kind::inbox:
    case Kind::drain:
      argument.index = system.queries.size();
      system.queries.push_back(plan_.plan_query(parameter.terms));
      system.queries.back().by_mail = parameter.kind != Kind::query;
      break;
    case Kind::near:
      argument.index = system.views.emplace_back(plan_view(parameter, system));
      break;
    case Kind::resource:
      argument.index = plan_resource(parameter, system);
      break;
    case Kind::tally:
    case Kind::totals:
      argument.index = plan_tally(parameter);
      break;
    case Kind::cell:
      system.exclusive = true;
      break;
    default:
      break;
  }
  if (parameter.channel.type != nullptr) argument.channel = plan_channel(parameter, system);
  return argument;
}

void SystemPlanner::add_names(const detail::SystemDefinition& definition) {
  for (const Parameter& parameter : definition.parameters) {
    if (parameter.kind == Kind::tally || parameter.kind == Kind::totals) plan_tally(parameter);
    if (parameter.channel.type != nullptr) plan_.channels.add(parameter.channel, is_for_events(parameter));
  }
}

std::optional<SystemPlan> SystemPlanner::plan(const detail::SystemDefinition& definition, Stage stage) {
  if (stage != Stage::start && (definition.name.empty() || !names_.insert(definition.name).second)) {
    throw UsageError(fmt::format("each system needs a name of its own, which '{}' is not", definition.name));
  }
  // Every layer computes the singletons for itself.
  const bool writes_singleton =
      stage == Stage::tick && std::ranges::any_of(definition.parameters, &Parameter::writes);
  if (definition.layer != plan_.number && !writes_singleton) {
    add_names(definition);
    ++next_index_;
    return std::nullopt;
  }
  SystemPlan system{.name = definition.name,
                    .key = content_hash(definition.name),
                    .call = definition.call,
                    .stage = stage,
                    .index = next_index_++,
                    .is_shared = definition.is_shared};
  for (const Parameter& parameter : definition.parameters)
    system.arguments.push_back(plan_argument(parameter, system));
  const auto is_resource = [](const SystemPlan::Argument& argument) {
    return argument.kind == Kind::resource;
  };
  if (system.writes_singleton && !std::ranges::all_of(system.arguments, is_resource)) {
    throw UsageError(fmt::format(
        "system '{}' writes a singleton, so it takes only singletons, globals and assets", system.name));
  }
  return system;
}

SystemPlan SystemPlanner::plan_for_engine(const std::string& name) {
  return {.name = name,
          .key = content_hash(name, 1),
          .stage = Stage::cell,
          .index = next_index_++,
          .exclusive = true};
}

std::size_t SystemPlanner::finish() const {
  for (std::size_t tally = 0; tally < plan_.tallies.size(); ++tally) {
    if (filled_tallies_.contains(tally)) continue;
    throw UsageError(
        fmt::format("a system takes Totals<{0}>, but none takes Tally<{0}>", plan_.tallies[tally].name));
  }
  for (std::size_t index = 0; index < plan_.channels.size(); ++index) {
    const ChannelPlan& channel = plan_.channels[index];
    if (!channel.producers.empty() && channel.claims.empty())
      throw UsageError(fmt::format("a system takes Events<{0}>, but none takes Drain<{0}> in the same layer",
                                   channel.name));
  }
  return next_index_;
}

}  // namespace shardless
