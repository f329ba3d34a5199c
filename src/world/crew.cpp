#include "world/crew.hpp"

#include "world/local_transport.hpp"

namespace shardless {

Crew::Crew(const Plan& plan, const RunOptions& options, int threads)
    : executor_(threads),
      transports_(make_local_transports(static_cast<WorkerIndex>(options.workers), options.shuffle)) {
  for (const auto& transport : transports_)
    workers_.push_back(std::make_unique<Worker>(plan, executor_, options, *transport));
}

void Crew::each(FunctionRef<void(Worker&, std::size_t)> visit) const {
  executor_.for_each(workers_.size(), [&](std::size_t index) { visit(*workers_[index], index); });
}

void Crew::finish_exchange() const {
  for (std::atomic<bool> waiting = true; waiting.exchange(false);) {
    each([&](Worker& worker, std::size_t) {
      if (!worker.passes().advance()) waiting = true;
    });
  }
}

void Crew::lay_out() const {
  constexpr int steps = 4;
  for (int step = 1; step <= steps; ++step) {
    each([&](Worker& worker, std::size_t) { worker.spread(step == steps); });
    finish_exchange();
  }
  for (const auto& worker : workers_) worker->state().statistics.handovers = 0;
}

void Crew::raise_failures(std::uint64_t tick) const {
  const Failure* earliest = nullptr;
  for (const auto& worker : workers_) {
    const Failure* failure = worker->state().fatal_failure();
    if (failure != nullptr && (earliest == nullptr || *failure < *earliest)) earliest = failure;
  }
  if (earliest != nullptr) raise(*earliest, tick);
}

TickStatistics Crew::statistics() const {
  using Counts = TickStatistics;
  Counts total;
  for (const auto& worker : workers_) {
    for (const auto count : {&Counts::entities, &Counts::messages, &Counts::deliveries, &Counts::cells,
                             &Counts::splits, &Counts::merges, &Counts::handovers, &Counts::ghosts_sent,
                             &Counts::indexed, &Counts::batches, &Counts::batch_bytes}) {
      total.*count += worker->state().statistics.*count;
    }
  }
  return total;
}

}  // namespace shardless
