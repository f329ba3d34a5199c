#include "cell/faults/containment.hpp"
#include "cell/faults/rollback.hpp"
#include "cell/hook_runner.hpp"
#include "cell/phases/commit.hpp"
#include "cell/phases/derive.hpp"
#include "cell/phases/phases.hpp"
#include "cell/store_adapter.hpp"
#include "cell/systems/system_run.hpp"

#include <absl/cleanup/cleanup.h>
#include <absl/container/inlined_vector.h>

namespace shardless {
namespace {

/// Most cells of a sparse world are empty, and a query there has nothing to run for.
bool has_work(const CellData& cell) {
  return cell.store.size() != 0 ||
         (cell.hook_runner && (cell.place.bounds || cell.hook_runner->initialised())) ||
         std::ranges::any_of(cell.mail, [](const Mailbox& box) { return !box.own.empty(); });
}

/// No world is being served yet, so nothing is gained by going on after a failure.
void finish_start(CellData& cell) {
  if (cell.failures.empty()) commit_phase(cell, {}, false);
  if (!cell.failures.empty()) raise(cell.failures.front(), cell.environment.tick());
}

std::vector<Failure> begin_hooks(CellData& cell) {
  if (!cell.hook_runner) return {};
  while (true) {
    if (auto failures = cell.hook_runner->begin_tick()) return std::move(*failures);
    roll_back(cell);
  }
}

std::vector<Failure> try_wave(CellData& cell, const Wave& wave, const SystemPlan* end) {
  absl::InlinedVector<SystemRun*, 16> runs;
  absl::InlinedVector<SystemRun*, 16> jobs;
  bool has_replier = false;
  for (const std::size_t index : wave) {
    const SystemPlan& system = cell.plan().schedule.systems[index];
    if (system.writes_singleton || (end != nullptr && !system.runs_before(*end))) continue;
    runs.push_back(&cell.run_of(system));
    if (!system.may_reply || !std::exchange(has_replier, true)) jobs.push_back(runs.back());
  }
  cell.environment.executor.for_each(jobs.size(), [&](std::size_t job) {
    if (!jobs[job]->system().may_reply) return jobs[job]->run();
    // Of two replies to one request the first counts, so these keep their order.
    for (SystemRun* run : runs) {
      if (run->system().may_reply) run->run();
    }
  });
  for (SystemRun* run : runs) {
    if (std::vector<Failure> failures = run->take_invalidating_failures(); !failures.empty()) return failures;
  }
  return {};
}

}  // namespace

std::vector<Failure> try_systems(CellData& cell, const SystemPlan* end) {
  const Plan& plan = cell.plan();
  std::vector<Failure> failures = begin_hooks(cell);
  for (auto wave = plan.schedule.waves.begin(); wave != plan.schedule.waves.end() && failures.empty(); ++wave)
    failures = try_wave(cell, *wave, end);
  if (!failures.empty() || end != nullptr) return failures;
  if (cell.adapter) {
    cell.adapter->defer_changes();
    failures = cell.run_of(plan.engine.store_commit).take_invalidating_failures();
  }
  // The commit would find these too, but then too late to take anything back.
  if (failures.empty() && cell.environment.settings.survives_faults) failures = try_derivations(cell);
  return failures;
}

bool run_phase(CellData& cell) {
  if (!has_work(cell)) return true;
  const absl::Cleanup finish_searches = [&] {
    for (ViewIndex& view : cell.views) cell.rows_indexed += view.finish_searches();
  };
  std::vector<Failure> failures = try_systems(cell);
  if (!cell.environment.settings.survives_faults) {
    std::ranges::move(failures, std::back_inserter(cell.failures));
  } else if (!failures.empty() && !contain(cell, std::move(failures))) {
    return false;
  }
  return report_runs(cell);
}

void start_world(CellData& first, CellData& placeless) {
  if (first.hook_runner) first.hook_runner->start_world();
  if (first.adapter) first.adapter->defer_changes();
  report_runs(first);
  finish_start(first);
  for (const SystemPlan& system : placeless.plan().schedule.start_systems) {
    SystemRun run{placeless, system};
    run.run();
    run.report();
    if (!placeless.failures.empty()) break;
    insert_spawns(placeless, run);
  }
  finish_start(placeless);
}

}  // namespace shardless
