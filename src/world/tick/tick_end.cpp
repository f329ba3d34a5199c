// What ends each tick, and the start: adding up what the workers have to report.

#include "world/world_state.hpp"

namespace shardless {
namespace {

void add_lateness(const TickReport& report, std::vector<LateLayer>& late_layers) {
  for (const auto& [name, seconds] : report.seconds_late) {
    auto late = std::ranges::find(late_layers, name, &LateLayer::name);
    if (late == late_layers.end()) late = late_layers.insert(late, {name});
    late->seconds = std::max(late->seconds, seconds);
  }
}

}  // namespace

std::vector<Fault> World::State::gather_tick_reports(std::uint64_t ended_tick) {
  const WorkerState& first = workers().front()->state();
  statistics = base.statistics();
  busy_seconds = first.seconds.front();
  FaultReport all;
  for (const auto& worker : workers()) {
    const WorkerState& state = worker->state();
    all.add(plan.channels, state.failures, state.messaging.outbox);
    all.add(state.restored_report);
  }

  if (remote_workers) {
    const std::optional<SharedFailure> own = SharedFailure::of(first);
    std::optional<SharedFailure> earliest = own;
    for (const TickReport& report : remote_workers->reports()) {
      add_statistics(statistics, report.statistics);
      all.add(report.faults);
      add_lateness(report, late_layers);
      busy_seconds += report.seconds;
      if (report.failure && (!earliest || *report.failure < *earliest)) earliest = report.failure;
    }
    if (earliest && earliest != own) earliest->raise(ended_tick);
  } else if (placement.link != nullptr) {
    TickReport report{.statistics = statistics,
                      .faults = all,
                      .failure = SharedFailure::of(first),
                      .seconds = busy_seconds};
    for (const LateLayer& late : late_layers) report.seconds_late[late.name] = late.seconds;
    placement.link->collect(encode(report));
  }
  base.raise_failures(ended_tick);

  std::vector<Fault> faults = std::move(all.faults);
  std::ranges::sort(faults);
  // How often a tick places attached entities depends on the layout.
  const auto is_repeat = [&](const Fault& left, const Fault& right) {
    return left == right && left.system == plan.engine.attachment.name;
  };
  faults.erase(std::ranges::unique(faults, is_repeat).begin(), faults.end());
  dropped.clear();
  for (const auto& [type, count] : all.dropped) dropped.push_back({type, count});
  return faults;
}

}  // namespace shardless
