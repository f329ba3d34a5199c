#include "world/tick/worker_state.hpp"

#include "cell/hook_runner.hpp"

#include <shardless/core/error.hpp>

#include <absl/container/flat_hash_set.h>

#include <algorithm>

namespace shardless {

WorkerState::WorkerState(const Plan& plan, const Executor& executor, const RunOptions& chosen,
                         const Placement& where, Interconnect& network)
    : options(chosen),
      placement(where),
      interconnect(network),
      self(network.self()),
      environment(plan, executor,
                  {chosen.seed, chosen.on_fault == OnFault::set_aside, choose_kernels(chosen.simd),
                   chosen.tracer, static_cast<int>(self)}),
      layout(plan, network.workers(), where.pinned.empty() ? plan.ownership.own_workers : where.pinned),
      round(network, 0),
      messaging(plan.channels) {
  owned_cells.push_back(std::make_unique<OwnedCell>(environment, layout, CellAddress{self}, 0));
  adopt_layout();
}

WorkerState::~WorkerState() {
  for (const auto& cell : owned_cells) {
    if (cell->data.hook_runner) cell->data.hook_runner->deinitialise();
  }
}

OwnedCell& WorkerState::cell_at(const std::optional<CellKey>& cell) const {
  if (!cell) return placeless();
  const CellTree::Node* node = cell->is_sound() ? layout.tree().find(*cell) : nullptr;
  const auto found = by_serial_.find(node != nullptr ? node->serial : 0);
  if (found == by_serial_.end())
    throw InputError("damaged data: a batch names a cell that is not on this worker");
  return *found->second;
}

void WorkerState::finish_round() {
  round.send(statistics);
  while (!round.poll()) interconnect.wait();
}

void WorkerState::begin_tick(std::uint64_t tick) {
  statistics = {};
  failures.clear();
  restored_report = {};
  despawned.clear();
  messaging.outbox.for_gateways.clear();
  messaging.outbox.dropped.clear();
  ended = false;
  environment.begin_tick(tick);
}

void WorkerState::gather_reports() {
  for (const auto& owned : owned_cells) {
    CellData& cell = owned->data;
    failures.insert(failures.end(), cell.failures.begin(), cell.failures.end());
    despawned.insert(despawned.end(), cell.despawned.begin(), cell.despawned.end());
    statistics.indexed += std::exchange(cell.rows_indexed, 0);
    statistics.deliveries += std::exchange(cell.deliveries, 0);
    cell.failures.clear();
    cell.despawned.clear();
  }
}

const Failure* WorkerState::fatal_failure() const {
  const Failure* earliest = nullptr;
  for (const Failure& failure : failures) {
    if (environment.stops(failure) && (earliest == nullptr || failure < *earliest)) earliest = &failure;
  }
  return earliest;
}

void WorkerState::adopt_layout() {
  if (std::exchange(adopted_version_, layout.version()) == layout.version()) return;
  absl::flat_hash_map<std::uint64_t, std::unique_ptr<OwnedCell>> former;
  for (auto& owned : std::span{owned_cells}.subspan(1)) former.emplace(owned->serial, std::move(owned));
  owned_cells.resize(1);
  by_serial_.clear();
  absl::flat_hash_set<std::uint64_t> serials;
  layout.tree().each([&](const CellTree::Node& cell) {
    serials.insert(cell.serial);
    if (layout.owner(cell.key) != self) return;
    auto& owned = owned_cells.emplace_back(std::move(former[cell.serial]));
    if (!owned)
      owned = std::make_unique<OwnedCell>(environment, layout, CellAddress{self, cell.key}, cell.serial);
    by_serial_.emplace(cell.serial, owned.get());
  });
  for (const auto& owned : owned_cells) {
    owned->data.ghosts.remove_if([&](std::uint64_t source) { return !serials.contains(source); });
  }
}

void WorkerState::each_cell_in_parallel(FunctionRef<void(OwnedCell&)> visit) const {
  std::vector<OwnedCell*> order;
  order.reserve(owned_cells.size());
  for (const auto& cell : owned_cells) order.push_back(cell.get());
  if (environment.executor.threads() > 1) {
    // The slowest first, so that no thread is left with a large cell at the end.
    std::ranges::stable_sort(order, std::greater{}, [](const OwnedCell* cell) {
      return cell->age == 0 ? HUGE_VAL : cell->seconds.front();
    });
  }
  environment.executor.for_each(order.size(), [&](std::size_t index) { visit(*order[index]); });
}

}  // namespace shardless
