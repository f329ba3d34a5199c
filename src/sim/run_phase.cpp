#include "sim/cell_host.hpp"
#include "sim/commit.hpp"
#include "sim/phases.hpp"
#include "sim/system_run.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless {
namespace {

/// Most cells of a sparse world are empty, and a query there has nothing to run for.
bool has_work(const CellData& cell) {
  return cell.store.size() != 0 || (cell.host && (cell.place.bounds || cell.host->initialised())) ||
         std::ranges::any_of(cell.mail, [](const Mailbox& box) { return !box.own.empty(); });
}

/// No world is being served yet, so nothing is gained by going on after a failure.
void finish_start(CellData& cell) {
  if (cell.failures.empty()) commit_phase(cell, {}, false);
  if (!cell.failures.empty()) raise(cell.failures.front(), cell.environment.tick());
}

}  // namespace

bool run_phase(CellData& cell) {
  if (!has_work(cell)) return true;
  if (cell.host && !cell.host->begin_tick()) return false;
  const Plan& plan = cell.plan();
  for (const Wave& wave : plan.waves) {
    absl::InlinedVector<SystemRun*, 16> runs;
    for (const std::size_t system : wave) {
      if (!plan.systems[system].writes_singleton) runs.push_back(&cell.run_of(plan.systems[system]));
    }
    cell.environment.executor.for_each(runs.size(), [&](std::size_t index) { runs[index]->run(); });
    bool survivable = true;
    for (SystemRun* run : runs) survivable = run->report() && survivable;
    if (!survivable) return false;
  }
  return true;
}

bool run_background(CellData& cell) {
  return std::ranges::all_of(cell.plan().background_systems, [&](const SystemPlan& system) {
    SystemRun& run = cell.run_of(system);
    run.run();
    return run.report();
  });
}

void start_world(CellData& first, CellData& placeless) {
  if (first.host) first.host->start_world();
  finish_start(first);
  for (const SystemPlan& system : placeless.plan().start_systems) {
    SystemRun run{placeless, system};
    run.run();
    run.report();
    if (!placeless.failures.empty()) break;
    insert_spawns(placeless, run);
  }
  finish_start(placeless);
}

}  // namespace shardless
