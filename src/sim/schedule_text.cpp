#include "sim/dependencies.hpp"

#include <fmt/format.h>

namespace shardless {
namespace {

std::string describe_system(const Plan& plan, std::size_t index) {
  const SystemPlan& system = plan.systems[index];
  std::vector<std::string> reads;
  std::vector<std::string> writes;
  std::vector<std::string> waits;
  for (const QueryPlan& query : system.queries) {
    if (!query.filter.reads.empty()) reads.push_back(names_of(plan, query.filter.reads));
    if (!query.filter.writes.empty()) writes.push_back(names_of(plan, query.filter.writes));
  }
  for (const std::size_t view : system.views) reads.push_back(plan.views[view].name);
  for (const auto& argument : system.arguments) {
    if (argument.kind != detail::Parameter::Kind::resource) continue;
    (argument.writes ? writes : reads).emplace_back(plan.resources[argument.index].name);
  }
  for (const Dependency& dependency : plan.dependencies) {
    if (dependency.after != index) continue;
    waits.push_back(fmt::format("{} ({})", plan.systems[dependency.before].name, dependency.reason));
  }

  std::string text = fmt::format("  {}\n", system.name);
  for (const auto& [label, items] : {std::pair{"writes", &writes}, {"reads", &reads}, {"after", &waits}}) {
    if (!items->empty()) text += fmt::format("    {:<7}{}\n", label, fmt::join(*items, ", "));
  }
  return text;
}

}  // namespace

std::string describe_schedule(const Game& game) {
  const Plan plan{game.definition()};
  std::string text;
  for (std::size_t wave = 0; wave < plan.waves.size(); ++wave) {
    text += fmt::format("step {}{}\n", wave + 1, plan.waves[wave].size() > 1 ? ", in parallel" : "");
    for (const std::size_t system : plan.waves[wave]) text += describe_system(plan, system);
  }
  return text;
}

}  // namespace shardless
