#include "world/tick/worker_group.hpp"

#include "world/exchange/local_interconnect.hpp"
#include "world/partition/initial_layout.hpp"

namespace shardless {

WorkerGroup::WorkerGroup(const Plan& plan, const RunOptions& options, const Placement& placement, int threads)
    : executor_(threads) {
  const auto add = [&](Interconnect& interconnect) {
    workers_.push_back(std::make_unique<Worker>(plan, executor_, options, placement, interconnect));
  };
  if (placement.link != nullptr) {
    add(placement.link->interconnect(plan.number));
    return;
  }
  interconnects_ = make_local_interconnects(static_cast<WorkerIndex>(options.workers), options.shuffle);
  for (const auto& interconnect : interconnects_) add(*interconnect);
}

void WorkerGroup::each(FunctionRef<void(Worker&, std::size_t)> visit) const {
  executor_.for_each(workers_.size(), [&](std::size_t index) { visit(*workers_[index], index); });
}

void WorkerGroup::finish_exchange() const {
  for (std::atomic<bool> waiting = true; waiting.exchange(false);) {
    each([&](Worker& worker, std::size_t) {
      if (!worker.exchange().advance()) waiting = true;
    });
    if (waiting) workers_.front()->state().interconnect.wait();
  }
}

void WorkerGroup::lay_out() const {
  constexpr int steps = 4;
  WorkerState* own_worker = cluster_worker();
  if (own_worker != nullptr && own_worker->layout.range().count > 1 && own_worker->options.cells == 0)
    propose_initial_layout(*own_worker);
  for (int step = 1; step <= steps; ++step) {
    each([&](Worker& worker, std::size_t) { worker.spread(step == steps); });
    finish_exchange();
  }
  for (const auto& worker : workers_) worker->state().statistics.handovers = 0;
}

void WorkerGroup::raise_failures(std::uint64_t tick) const {
  const Failure* earliest = nullptr;
  for (const auto& worker : workers_) {
    const Failure* failure = worker->state().fatal_failure();
    if (failure != nullptr && (earliest == nullptr || *failure < *earliest)) earliest = failure;
  }
  if (earliest != nullptr) raise(*earliest, tick);
}

TickStatistics WorkerGroup::statistics() const {
  TickStatistics total;
  for (const auto& worker : workers_) add_statistics(total, worker->state().statistics);
  return total;
}

}  // namespace shardless
