#include "world/crew.hpp"

#include "world/local_transport.hpp"
#include "world/survey.hpp"

namespace shardless {

void add_statistics(TickStatistics& total, const TickStatistics& part) {
  auto add = [&](std::string_view, std::size_t TickStatistics::* count) { total.*count += part.*count; };
  TickStatistics::describe(add);
}

Crew::Crew(const Plan& plan, const RunOptions& options, const Seat& seat, int threads) : executor_(threads) {
  const auto add = [&](Transport& transport) {
    workers_.push_back(std::make_unique<Worker>(plan, executor_, options, seat, transport));
  };
  if (seat.link != nullptr) {
    add(seat.link->transport(plan.number));
    return;
  }
  transports_ = make_local_transports(static_cast<WorkerIndex>(options.workers), options.shuffle);
  for (const auto& transport : transports_) add(*transport);
}

void Crew::each(FunctionRef<void(Worker&, std::size_t)> visit) const {
  executor_.for_each(workers_.size(), [&](std::size_t index) { visit(*workers_[index], index); });
}

void Crew::finish_exchange() const {
  for (std::atomic<bool> waiting = true; waiting.exchange(false);) {
    each([&](Worker& worker, std::size_t) {
      if (!worker.passes().advance()) waiting = true;
    });
    if (waiting) workers_.front()->state().transport.wait();
  }
}

void Crew::lay_out() const {
  constexpr int steps = 4;
  WorkerState* lone = lone_worker();
  if (lone != nullptr && lone->layout.range().count > 1 && lone->options.cells == 0) survey(*lone);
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
  TickStatistics total;
  for (const auto& worker : workers_) add_statistics(total, worker->state().statistics);
  return total;
}

}  // namespace shardless
