#include "cell/plan/dependencies.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace shardless {
namespace {

using Kind = detail::Parameter::Kind;

/// Empty for a parameter that is listed in another way.
std::string name_of(const GameTypes& types, const SystemPlan::Argument& argument) {
  const auto on_channel = [&](std::string_view kind) {
    return fmt::format("{}<{}>", kind, types.channels[argument.channel].name);
  };
  switch (argument.kind) {
    case Kind::resource:
      return std::string{types.resources[argument.index].name};
    case Kind::cell:
      return "the whole cell";
    case Kind::inbox:
      return on_channel("Inbox");
    case Kind::mail:
      return on_channel("Mail");
    case Kind::events:
      return on_channel("Events");
    case Kind::drain:
      return on_channel("Drain");
    case Kind::tally:
    case Kind::totals:
      return fmt::format("{}<{}>", argument.kind == Kind::tally ? "Tally" : "Totals",
                         types.tallies[argument.index].name);
    default:
      return {};
  }
}

std::string describe_system(const Plan& plan, const SystemPlan& system) {
  auto [reads, writes] = access_of(plan, system);
  std::vector<std::string> waits;
  for (const Dependency& dependency : plan.schedule.dependencies) {
    if (&plan.schedule.systems[dependency.after] != &system) continue;
    waits.push_back(fmt::format("{} ({})", plan.schedule.systems[dependency.before].name, dependency.reason));
  }

  std::string text = fmt::format("  {}\n", system.name);
  for (const auto& [label, items] : {std::pair{"writes", &writes}, {"reads", &reads}, {"after", &waits}}) {
    if (!items->empty()) text += fmt::format("    {:<7}{}\n", label, fmt::join(*items, ", "));
  }
  return text;
}

std::string describe_steps(const Plan& plan) {
  std::string text;
  for (std::size_t wave = 0; wave < plan.schedule.waves.size(); ++wave) {
    text += fmt::format("step {}{}\n", wave + 1, plan.schedule.waves[wave].size() > 1 ? ", in parallel" : "");
    for (const std::size_t system : plan.schedule.waves[wave])
      text += describe_system(plan, plan.schedule.systems[system]);
  }
  return text;
}

}  // namespace

SystemAccess access_of(const Plan& plan, const SystemPlan& system) {
  SystemAccess access;
  const auto add = [&](const ComponentSet& components, std::vector<std::string>& names) {
    components.each([&](TypeIndex component) { names.emplace_back(plan.components[component].type->name); });
  };
  for (const QueryPlan& query : system.queries) {
    add(query.filter.reads, access.reads);
    add(query.filter.writes, access.writes);
  }
  for (const std::size_t view : system.views) access.reads.push_back(plan.space.views[view].name);
  for (const auto& argument : system.arguments) {
    const bool adds =
        argument.kind == Kind::cell || argument.kind == Kind::events || argument.kind == Kind::tally;
    if (std::string name = name_of(plan, argument); !name.empty())
      (argument.writes || adds ? access.writes : access.reads).push_back(std::move(name));
  }
  return access;
}

std::string describe_schedule(const Game& game) {
  const Plan plan{game.definition()};
  std::string text = describe_steps(plan);
  for (const auto& layer : plan.layers)
    text += fmt::format("layer '{}', every {} ticks\n{}", layer->layer.name, layer->layer.options.every,
                        describe_steps(*layer));
  if (!plan.schedule.background_systems.empty()) text += "background worker\n";
  for (const SystemPlan& system : plan.schedule.background_systems) text += describe_system(plan, system);
  return text;
}

}  // namespace shardless
