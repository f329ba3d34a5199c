#include "sim/commit.hpp"
#include "sim/phases.hpp"
#include "sim/system_run.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless {
namespace {

/// Returns false if the tick cannot go on.
bool collect_failures(CellData& cell, const SystemRun& run) {
  bool survivable = true;
  for (const auto& task : run.tasks()) {
    for (Failure& failure : task->failures) {
      survivable = survivable && !cell.environment.stops(failure);
      cell.failures.push_back(std::move(failure));
    }
    task->failures.clear();
  }
  return survivable;
}

}  // namespace

bool run_phase(CellData& cell) {
  // A query in an empty cell has nothing to run for, and most cells of a sparse world are empty.
  if (cell.store.size() == 0) return true;
  const Plan& plan = cell.plan();
  for (const Wave& wave : plan.waves) {
    absl::InlinedVector<SystemRun*, 16> runs;
    for (const std::size_t system : wave) {
      if (plan.systems[system].writes_singleton) continue;
      if (!cell.runs[system]) cell.runs[system] = std::make_unique<SystemRun>(cell, plan.systems[system]);
      runs.push_back(cell.runs[system].get());
    }
    cell.environment.executor.for_each(runs.size(), [&](std::size_t index) { runs[index]->run(); });
    bool survivable = true;
    for (const SystemRun* run : runs) survivable = collect_failures(cell, *run) && survivable;
    if (!survivable) return false;
  }
  return true;
}

void start_world(CellData& cell) {
  for (const SystemPlan& system : cell.plan().start_systems) {
    SystemRun run{cell, system};
    run.run();
    collect_failures(cell, run);
    // No world is being served yet, so nothing is gained by going on.
    if (!cell.failures.empty()) raise(cell.failures.front(), cell.environment.tick());
    insert_spawns(cell, run);
  }
  commit_phase(cell, {}, false);
}

}  // namespace shardless
