#include "ecs/schedule.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shardless {
namespace {

/// Every system that is not placed waits for another such, so walking backwards must meet one twice.
[[noreturn]] void report_cycle(const std::vector<std::string>& names,
                               const std::vector<Dependency>& dependencies, const std::vector<bool>& placed) {
  std::vector<const Dependency*> walked;
  auto system = static_cast<std::size_t>(std::ranges::find(placed, false) - placed.begin());
  while (std::ranges::find(walked, system, &Dependency::after) == walked.end()) {
    walked.push_back(&*std::ranges::find_if(dependencies, [&](const Dependency& dependency) {
      return dependency.after == system && !placed[dependency.before];
    }));
    system = walked.back()->before;
  }
  std::string cycle;
  for (auto step = std::ranges::find(walked, system, &Dependency::after); step != walked.end(); ++step) {
    cycle += fmt::format("{}{} waits for {} ({})", cycle.empty() ? "" : ", ", names[(*step)->after],
                         names[(*step)->before], (*step)->reason);
  }
  throw UsageError("the systems have no possible order: " + cycle);
}

}  // namespace

std::vector<Wave> order_in_waves(const std::vector<std::string>& names,
                                 const std::vector<Dependency>& dependencies) {
  std::vector<Wave> waves;
  std::vector<bool> placed(names.size());
  for (std::size_t left = names.size(); left > 0; left -= waves.back().size()) {
    std::vector<bool> held_back = placed;
    for (const Dependency& dependency : dependencies) {
      if (!placed[dependency.before]) held_back[dependency.after] = true;
    }
    Wave& wave = waves.emplace_back();
    for (std::size_t system = 0; system < names.size(); ++system) {
      if (!held_back[system]) wave.push_back(system);
    }
    if (wave.empty()) report_cycle(names, dependencies, placed);
    for (const std::size_t system : wave) placed[system] = true;
  }
  return waves;
}

}  // namespace shardless
