#include "cell/faults/containment.hpp"

#include "cell/faults/fault_search.hpp"
#include "cell/faults/rollback.hpp"
#include "cell/phases/phases.hpp"

namespace shardless {
namespace {

/// Searches the inboxes that call for it, and then tries all systems. Returns the first failures on the way.
std::vector<Failure> try_again(CellData& cell, FaultPolicy& policy) {
  while (!policy.inboxes_to_search().empty()) {
    const SystemPlan& system =
        *std::ranges::min(policy.inboxes_to_search(), [](const auto& left, const auto& right) {
           return left.system->runs_before(*right.system);
         }).system;
    if (std::vector<Failure> failures = try_systems(cell, &system); !failures.empty()) return failures;
    for (const auto& inbox : policy.take_inboxes_to_search(system)) search_inbox(cell, inbox, policy);
    roll_back(cell);
  }
  return try_systems(cell);
}

}  // namespace

bool contain(CellData& cell, std::vector<Failure> failures) {
  FaultPolicy policy{cell};
  // A search costs about two tries. It finds nothing in some hooks, so there each doubles the wait for the
  // next.
  for (std::size_t tries = 1, next_search = 3; !failures.empty();
       failures = try_again(cell, policy), ++tries) {
    if (!policy.decide(failures)) {
      failures.front().is_fatal = true;
      cell.failures.push_back(std::move(failures.front()));
      cell.exclusions = {};
      return false;
    }
    roll_back(cell);
    const SystemPlan& system = *failures.front().system;
    if (tries < next_search || !system.call) continue;
    if (system.exclusive) next_search = 2 * tries;
    if (try_systems(cell, &system).empty()) search_cell(cell, system, policy);
    roll_back(cell);
  }
  policy.apply();
  return true;
}

}  // namespace shardless
