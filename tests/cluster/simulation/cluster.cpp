#include "cluster/simulation/cluster.hpp"

#include "cluster/node.hpp"
#include "support/polling.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace shardless::simulation {

using namespace std::chrono_literals;

SimulatedCluster::SimulatedCluster(ClusterSetup chosen)
    : setup(std::move(chosen)),
      clock(setup.seed),
      nats(clock, setup.seed, setup.faults, setup.max_payload),
      checker(clock, nats, cluster::NodeOptions{}.world),
      random_(combine(setup.seed, content_hash("inputs"))) {
  nats.watch([this](const std::string& subject, const nats::Broker::Stored&) {
    const auto has = [&](std::string_view part) { return subject.find(part) != std::string::npos; };
    signal_activity(has(".term.") ? Activity::term
                                  : (has(".journal.") ? Activity::journal : Activity::snapshot));
  });
}

/// A thread cannot be killed, so those of crashed processes now wake up without NATS, and give up.
SimulatedCluster::~SimulatedCluster() {
  is_shutting_down_ = true;
  nats.stop();
  for (Process& process : processes) {
    process.has_crashed = process.is_leaving = true;
    process.options.max_outage = {};
    process.clock->resume();
  }
  for (Process& process : processes) process.thread.reset();
}

Process& SimulatedCluster::start(const ProcessSetup& chosen) {
  const std::string label = fmt::format("process {}", processes.size() + 1);
  Process& process = processes.emplace_back(Process{chosen, &clock.add_process(label)});
  process.options = {.id = random_.bits() | 1U,
                     .label = label,
                     .layer = chosen.is_pinned ? 1U : 0U,
                     .run = {.threads = 1},
                     .lease = chosen.lease,
                     .max_outage = chosen.max_outage,
                     .expected_workers = setup.expected_workers,
                     .tick_seconds = in_seconds(setup.pace),
                     .leaving = [&process] { return process.is_leaving; },
                     .log = [this, &process](std::string_view text) { log(process, text); }};
  note(fmt::format("{} starts{}", label, chosen.is_pinned ? ", pinned to the layer" : ""));
  process.thread = process.clock->start([this, &process] { run(process); });
  return process;
}

void SimulatedCluster::run(Process& process) {
  const Game game =
      make_game([&](const Visit& visited) { visit(process, visited); }, process.setup.variant, setup.walkers);
  process.options.fingerprint = cluster::Fingerprint::of(game, process.setup.code, process.setup.flags);
  const auto broker = nats.connect(*process.clock);
  std::optional<cluster::Outcome> outcome;
  std::string error;
  try {
    outcome = cluster::run_node(
        game, process.options, *broker, *process.clock,
        [&](cluster::Coordinator& coordinator) { return coordinate(process, game, coordinator); });
  } catch (const std::exception& thrown) {
    error = thrown.what();
  }
  if (process.has_crashed) return;
  process.has_exited = true;
  process.outcome = outcome;
  process.error = error;
  note(fmt::format("{} exits: {}", process.options.label,
                   outcome ? outcome->problem + outcome->summary : (error.empty() ? "it has left" : error)));
  if (outcome && !outcome->report.empty())
    checker.saw_hash(std::stoull(outcome->summary), outcome->report, "the report");
}

/// The outcome's summary is the last tick, and its report the hash.
std::optional<cluster::Outcome> SimulatedCluster::coordinate(Process& process, const Game& game,
                                                             cluster::Coordinator& coordinator) {
  LiveOptions options = setup.live;
  options.run.seed = setup.seed;
  options.run.threads = 1;
  options.keep.build = process.setup.code;
  options.log = process.options.log;
  LiveWorld live = coordinator.open(game, options);
  const World& world = live.world();
  const std::uint64_t opened_at = world.tick();
  checker.check_replay(process.epoch, opened_at);
  auto directive = cluster::Directive::go_on;
  while (world.tick() < last_tick_ && (directive = coordinator.directive()) == cluster::Directive::go_on) {
    const Instant due = clock.now() + setup.pace;
    step(process, live);
    coordinator.after_tick(live);
    if (live.durable_tick() > opened_at) checker.check_durable(process.epoch, live.durable_tick());
    if (process.epoch >= progress_.epoch)
      progress_ = {process.epoch, world.tick(), world.options().workers, coordinator.workers_wanted()};
    process.clock->sleep_for(due - clock.now());
  }
  live.close();
  if (world.tick() > opened_at) checker.check_durable(process.epoch, world.tick());
  if (directive == cluster::Directive::hand_on) return std::nullopt;
  return cluster::Outcome{.report = world.state_hash(), .summary = std::to_string(world.tick())};
}

/// A tick that is lost and run again gets other inputs, as it would from real users.
void SimulatedCluster::step(Process& process, LiveWorld& live) {
  const std::uint64_t tick = live.world().tick() + 1;
  const std::size_t entities = live.world().size();
  std::vector<WorldInput> inputs;
  for (std::uint64_t sender = 1; random_.chance(0.4); ++sender)
    live.submit(inputs.emplace_back(WorldInput{tick, sender, random_input(random_)}));
  checker.saw_inputs(process.epoch, tick, std::move(inputs));
  furthest_tick_ = std::max(furthest_tick_, tick);
  if (before_tick && !process.has_crashed) before_tick(tick);
  live.step();
  checker.check_owners(process.epoch, tick, entities);
}

void SimulatedCluster::visit(Process& process, const Visit& visited) {
  checker.saw_visit(process.epoch, visited, process.setup.is_pinned);
  if (process.has_crashed) return;
  signal_activity(Activity::cell);
  if (on_visit) on_visit(process, visited);
  process.clock->sleep_for(process.setup.per_entity * visited.entities.size());
}

void SimulatedCluster::log(Process& process, std::string_view text) {
  constexpr std::string_view epoch_mark = " epoch ";
  if (const auto at = text.find(epoch_mark); at != std::string_view::npos)
    process.epoch = std::stoull(std::string{text.substr(at + epoch_mark.size())});
  if (process.has_crashed) return;
  note(fmt::format("{}: {}", process.options.label, text));
  signal_activity(Activity::log_line);
}

void SimulatedCluster::signal_activity(Activity activity) {
  if (activity == awaited_) activity_->notify_all();
}

void SimulatedCluster::note(std::string_view text) {
  const std::string line =
      fmt::format("{:8.3f} s, tick {:3}: {}", in_seconds(clock.now() - began_), progress_.tick, text);
  trace_ += line + '\n';
  if (setup.prints_trace) fmt::print(stderr, "{}\n", line);
}

void SimulatedCluster::crash(Process& process) {
  note(process.options.label + " crashes");
  process.has_crashed = true;
  process.clock->pause();
  // What it has already sent arrives.
  clock.sleep_for(setup.faults.delay + setup.faults.jitter + 1ns);
  nats.cut_off(*process.clock);
}

void SimulatedCluster::drain(Process& process) {
  note(process.options.label + " is asked to leave");
  process.is_leaving = true;
}

Process* SimulatedCluster::coordinator() {
  for (Process& process : processes) {
    if (process.is_running() && process.options.id == checker.term().coordinator) return &process;
  }
  return nullptr;
}

bool SimulatedCluster::await(Duration limit, const std::function<bool()>& holds) {
  bool has_held = false;
  const auto is_over = [&] { return checker.problem() || (has_held = holds()); };
  return support::eventually_on(clock, is_over, {.interval = 100ms, .limit = limit}) && has_held;
}

void SimulatedCluster::await_activity(Activity activity, Duration limit) {
  awaited_ = activity;
  std::mutex mutex;
  std::unique_lock lock{mutex};
  activity_->wait_until(lock, clock.now() + limit);
}

bool SimulatedCluster::await_all_at_work(Duration limit) {
  return await(limit, [&, before = progress_] {
    const bool has_ticked = progress_.epoch != before.epoch || progress_.tick != before.tick;
    return has_ticked && std::ranges::count_if(processes, &Process::stays) == progress_.workers &&
           std::ranges::all_of(processes, [&](const Process& process) {
             return !process.stays() || process.epoch == progress_.epoch;
           });
  });
}

bool SimulatedCluster::has_finished() const {
  const auto& outcome = checker.term().outcome;
  return outcome && !outcome->report.empty() && std::stoull(outcome->summary) >= last_tick_;
}

std::optional<std::string> SimulatedCluster::final_violation() {
  checker.compare_with_unbroken_run(setup.seed, setup.walkers);
  return checker.problem();
}

}  // namespace shardless::simulation
