#include "cluster/simulation/chaos.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace shardless::simulation {
namespace {

using namespace std::chrono_literals;

constexpr std::ptrdiff_t max_processes = 6;

enum class FaultKind : std::uint8_t {
  crash,
  pause,
  partition,
  deafness,
  no_streams,
  split,
  outage,
  failures,
  drain,
  join
};

Duration up_to(Random& random, Duration most) { return Duration{random.between(0, most.count())}; }

ClusterSetup random_setup(std::uint64_t seed, bool prints_trace, Sabotage sabotage) {
  Random random{combine(seed, content_hash("setup"))};
  const auto sometimes = [&](double most) { return random.chance(0.5) ? random.uniform(0, most) : 0; };
  return {.seed = seed,
          .faults = {.delay = up_to(random, random.chance(0.3) ? 10ms : 1ms),
                     .jitter = up_to(random, 2ms),
                     .loss = sometimes(0.03),
                     .duplication = sometimes(0.02),
                     .reordering = sometimes(0.02),
                     .failure_before = sometimes(0.02),
                     .failure_after = sometimes(0.02),
                     .failure_late = sometimes(0.02),
                     .slow_commit = sometimes(0.02),
                     .ignores_fences = sabotage == Sabotage::no_fencing},
          // A small one cuts terms, segments and blocks into parts.
          .max_payload = random.chance(0.3) ? 384U + random.below(512U) : 1U << 20U,
          .live = {.run = {.cells = random.chance(0.3) ? 16 : 0,
                           .split_above = 8,
                           .shuffle = random.chance(0.3) ? seed : 0},
                   .keep = {.recovery_seconds = random.uniform(0.05, 2),
                            .snapshots = 1 + random.below(3U),
                            .hours = 0,
                            // Otherwise a recovery would notice other rules before the checker does.
                            .hash_every = random.chance(0.3) && sabotage != Sabotage::other_rules ? 5U : 0U}},
          .pace = 80ms + up_to(random, 300ms),
          .prints_trace = prints_trace};
}

class ChaosRun {
 public:
  ChaosRun(std::uint64_t seed, bool prints_trace, Sabotage sabotage)
      : random_(combine(seed, content_hash("storm"))),
        sabotage_(sabotage),
        cluster_(random_setup(seed, prints_trace, sabotage)) {
    cluster_.on_visit = [this](Process& process, const Visit& visit) {
      if (counts_twice(visit)) cluster_.checker.saw_visit(process.epoch, visit, false);
    };
  }

  ChaosReport run() {
    start(false);
    for (int more = random_.below(4); more > 0; --more) start(random_.chance(0.2));
    const int fault_count = 4 + random_.below(12);
    // In some, faults meet the end of the run.
    const int ending_fault = random_.chance(0.25) ? fault_count - 2 : -1;
    for (int fault = 0; fault < fault_count && !checker().problem(); ++fault) {
      if (fault == ending_fault) cluster_.end_after(1 + random_.below(4U));
      supervise();
      choose_moment();
      inject_fault();
    }
    cluster_.await(1min, [&] { return active_faults_ == 0; });
    cluster_.note("the faults are over");
    finish(ending_fault >= 0);
    check_exits();
    check_failures();
    counts_["epochs"] = checker().term().epoch;
    counts_["ticks"] = checker().journal_end();
    counts_["replayed ticks"] = checker().replayed_ticks();
    const NatsFaults& faults = cluster_.setup.faults;
    for (const auto& [kind, chance] : {std::pair{"lost messages", faults.loss},
                                       {"repeated messages", faults.duplication},
                                       {"reordered messages", faults.reordering},
                                       {"writes that fail before", faults.failure_before},
                                       {"writes that fail after", faults.failure_after},
                                       {"writes that land late", faults.failure_late},
                                       {"writes that commit slowly", faults.slow_commit}})
      counts_[fmt::format("runs with {}", kind)] = chance > 0 ? 1 : 0;
    counts_["inputs"] = checker().journalled_inputs();
    return {cluster_.final_violation(), cluster_.trace_hash(), counts_};
  }

 private:
  InvariantChecker& checker() { return cluster_.checker; }

  bool counts_twice(const Visit& visit) {
    if (sabotage_ == Sabotage::second_owner_in_layer) return visit.layer == 1;
    if (sabotage_ == Sabotage::second_owner_in_replay)
      return visit.layer == 0 && visit.tick <= checker().journal_end();
    return sabotage_ == Sabotage::second_owner && visit.tick == 4;
  }

  void start(bool is_pinned) {
    const bool differs = sabotage_ == Sabotage::other_rules && cluster_.processes.size() == 1;
    ++counts_[is_pinned ? "pinned starts" : "starts"];
    cluster_.start({.is_pinned = is_pinned,
                    .variant = {.generosity = differs ? 1 : 0},
                    .per_entity = random_.chance(0.2) ? up_to(random_, 2ms) : Duration{}});
  }

  void choose_moment() {
    if (random_.chance(0.6)) cluster_.clock.sleep_for(up_to(random_, 6s));
    if (random_.chance(0.3)) return;
    cluster_.await_activity(static_cast<Activity>(random_.below(activities)), 3s);
    cluster_.clock.sleep_for(up_to(random_, 10 * cluster_.setup.faults.delay));
  }

  Process* choose_victim() {
    std::vector<Process*> running;
    for (Process& process : cluster_.processes) {
      if (process.is_running() && !affected_.contains(&process)) running.push_back(&process);
    }
    if (std::ranges::count(running, cluster_.coordinator()) != 0 && random_.chance(0.3))
      return cluster_.coordinator();
    return running.empty() ? nullptr : running[random_.below(running.size())];
  }

  void inject_fault() {
    Process* victim = choose_victim();
    const auto fault = static_cast<FaultKind>(random_.weighted({3, 3, 2, 1, 1, 2, 2, 2, 2, 2}));
    if (victim == nullptr) return join();
    SimulatedNats& nats = cluster_.nats;
    const auto heal = [&nats, victim] { nats.heal(*victim->clock); };
    switch (fault) {
      case FaultKind::crash:
        return crash(*victim);
      case FaultKind::pause:
        victim->clock->pause();
        return begin_fault("pauses", {victim}, [victim] { victim->clock->resume(); });
      case FaultKind::partition:
        nats.cut_off(*victim->clock);
        return begin_fault("partitions", {victim}, heal);
      case FaultKind::deafness:
        nats.deafen(*victim->clock);
        return begin_fault("one-way partitions", {victim}, heal);
      case FaultKind::no_streams:
        nats.withhold_streams(*victim->clock);
        return begin_fault("losses of JetStream", {victim}, heal);
      case FaultKind::split:
        return split({victim, choose_victim()});
      case FaultKind::outage:
        nats.stop();
        return begin_fault("outages", {}, [&nats] { nats.restart(); });
      case FaultKind::failures:
        return raise_failure_rates();
      case FaultKind::drain:
        ++counts_[victim == cluster_.coordinator() ? "drains of the coordinator" : "drains"];
        return cluster_.drain(*victim);
      case FaultKind::join:
        return join();
    }
  }

  void join() {
    if (std::ranges::count_if(cluster_.processes, &Process::is_running) >= max_processes) return;
    ++counts_["joins"];
    start(random_.chance(0.25));
  }

  void split(const std::set<Process*>& minority) {
    for (const Process* process : minority) cluster_.nats.strand(*process->clock);
    begin_fault("splits of NATS", minority, [this, minority] {
      for (const Process* process : minority) cluster_.nats.heal(*process->clock);
    });
  }

  void raise_failure_rates() {
    NatsFaults faults = cluster_.setup.faults;
    for (double* chance : {&faults.loss, &faults.failure_before, &faults.failure_after, &faults.failure_late})
      *chance = random_.uniform(0, 0.5);
    cluster_.nats.set_faults(faults);
    begin_fault("spells of failure", {}, [this] { cluster_.nats.set_faults(cluster_.setup.faults); });
  }

  void crash(Process& victim) {
    ++counts_[&victim == cluster_.coordinator() ? "crashes of the coordinator" : "crashes"];
    const Instant began = cluster_.clock.now();
    // A machine that loses power takes its last messages with it.
    if (random_.chance(0.5)) cluster_.nats.cut_off(*victim.clock);
    cluster_.crash(victim);
    fault_periods_.emplace_back(began, cluster_.clock.now());
    if (random_.chance(0.5)) start(victim.setup.is_pinned);
  }

  /// Most outlast a lease, and a few the longest outage that a leaving process waits out.
  void begin_fault(const std::string& kind, const std::set<Process*>& victims, std::function<void()> undo) {
    const Duration duration = up_to(random_, random_.chance(0.05) ? 15s : 5s);
    std::set<std::string> labels;
    for (const Process* victim : victims) labels.insert(victim->options.label);
    cluster_.note(fmt::format("one of the {} begins, for {:.3f} s: {}", kind, in_seconds(duration),
                              fmt::join(labels, ", ")));
    ++counts_[kind];
    ++active_faults_;
    affected_.insert(victims.begin(), victims.end());
    fault_periods_.emplace_back(cluster_.clock.now(), cluster_.clock.now() + duration);
    cluster_.clock.run_at(cluster_.clock.now() + duration, [this, victims, undo = std::move(undo)] {
      --active_faults_;
      for (Process* victim : victims) affected_.erase(victim);
      if (!cluster_.is_shutting_down()) undo();
    });
  }

  /// Does what an operator would have to: starts a process if none is left that could coordinate.
  void supervise() {
    const auto could_coordinate = [](const Process& process) {
      return process.stays() && !process.setup.is_pinned;
    };
    if (!cluster_.has_finished() && std::ranges::none_of(cluster_.processes, could_coordinate)) start(false);
  }

  void finish(bool is_ending) {
    const auto supervised = [&](const std::function<bool()>& holds) {
      return cluster_.await(1min, [&] {
        supervise();
        return holds();
      });
    };
    if (!is_ending) {
      if (!supervised([&] { return cluster_.await_all_at_work(1s); }))
        checker().report_violation("the world does not go on with all workers");
      cluster_.end_after(layer_period + 1);
    }
    if (!supervised([&] { return cluster_.has_finished(); }))
      checker().report_violation("the run does not end");
  }

  /// A second death in the very tick of the first cannot be told from a tick that kills.
  void check_failures() {
    for (const cluster::Term& term : checker().failures()) {
      ++counts_["stops for a second death"];
      const auto is_in_epoch = [&](const auto& period) {
        return period.second >= checker().claimed_at(term.epoch - 1) &&
               period.first < checker().claimed_at(term.epoch);
      };
      if (term.outcome->problem.find("and again when that tick was replayed") == std::string::npos ||
          std::ranges::none_of(fault_periods_, is_in_epoch))
        checker().report_violation("the run has failed: " + term.outcome->problem);
    }
  }

  void check_exits() {
    // One that is pinned, and came after the end, waits for the next run.
    const auto is_done = [](const Process& process) {
      return !process.is_running() || (process.stays() && process.setup.is_pinned && process.epoch == 0);
    };
    if (!cluster_.await(1min, [&] { return std::ranges::all_of(cluster_.processes, is_done); }))
      checker().report_violation("a process does not exit");
    for (const Process& process : cluster_.processes) {
      if (!process.error.empty() && !(process.is_leaving && process.error.starts_with("gave up after")))
        checker().report_violation(fmt::format("{} has failed: {}", process.options.label, process.error));
    }
  }

  Random random_;
  Sabotage sabotage_;
  int active_faults_ = 0;
  std::set<Process*> affected_;
  /// From when to when.
  std::vector<std::pair<Instant, Instant>> fault_periods_;
  std::map<std::string, std::uint64_t> counts_;
  /// Last, since tasks may run while it winds up.
  SimulatedCluster cluster_;
};

}  // namespace

ChaosReport run_chaos(std::uint64_t seed, bool prints_trace, Sabotage sabotage) {
  return ChaosRun{seed, prints_trace, sabotage}.run();
}

}  // namespace shardless::simulation
