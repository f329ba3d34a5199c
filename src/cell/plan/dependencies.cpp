#include "cell/plan/dependencies.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace shardless {
namespace {

ComponentSet conflicts_between(const SystemPlan& first, const SystemPlan& second) {
  ComponentSet conflicts;
  for (const QueryPlan& left : first.queries) {
    for (const QueryPlan& right : second.queries)
      conflicts = conflicts | left.filter.conflicts_with(right.filter);
  }
  return conflicts;
}

bool share_a_cell(const SystemPlan& first, const SystemPlan& second) {
  return (first.exclusive || second.exclusive) && !first.writes_singleton && !second.writes_singleton;
}

void add_resource_dependencies(const Plan& plan, std::size_t earlier, std::size_t later,
                               std::vector<Dependency>& dependencies) {
  constexpr auto resource = detail::Parameter::Kind::resource;
  for (const auto& first : plan.schedule.systems[earlier].arguments) {
    for (const auto& second : plan.schedule.systems[later].arguments) {
      if (first.kind != resource || second.kind != resource || first.index != second.index) continue;
      const std::string name{plan.resources[first.index].name};
      if (first.writes) {
        dependencies.push_back({earlier, later, name});
      } else if (second.writes) {
        dependencies.push_back({later, earlier, name});
      }
    }
  }
}

/// Those that push an event come before the one that drains it.
void add_event_dependencies(const Plan& plan, std::size_t drainer, std::vector<Dependency>& dependencies) {
  for (const auto& argument : plan.schedule.systems[drainer].arguments) {
    if (argument.kind != detail::Parameter::Kind::drain) continue;
    const ChannelPlan& channel = plan.channels[argument.channel];
    for (const std::size_t producer : channel.producers) {
      const auto system = std::ranges::find(plan.schedule.systems, producer, &SystemPlan::index);
      dependencies.push_back(
          {static_cast<std::size_t>(system - plan.schedule.systems.begin()), drainer, channel.name});
    }
  }
}

}  // namespace

std::string names_of(const Schema& schema, const ComponentSet& components) {
  std::vector<std::string_view> names;
  components.each([&](TypeIndex component) { names.push_back(schema[component].type->name); });
  return fmt::format("{}", fmt::join(names, ", "));
}

std::vector<Dependency> find_dependencies(const Plan& plan) {
  std::vector<Dependency> dependencies;
  for (std::size_t later = 0; later < plan.schedule.systems.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const ComponentSet conflicts =
          conflicts_between(plan.schedule.systems[earlier], plan.schedule.systems[later]);
      if (!conflicts.empty()) {
        dependencies.push_back({earlier, later, names_of(plan.components, conflicts)});
      } else if (share_a_cell(plan.schedule.systems[earlier], plan.schedule.systems[later])) {
        dependencies.push_back({earlier, later, "a hook has its cell to itself"});
      }
      add_resource_dependencies(plan, earlier, later, dependencies);
    }
    add_event_dependencies(plan, later, dependencies);
  }
  return dependencies;
}

}  // namespace shardless
