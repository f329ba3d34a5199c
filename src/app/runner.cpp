#include "app/runner.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

#include <thread>

#include "app/pacer.hpp"

namespace shardless::app {
namespace {

RunOptions run_options(const EngineFlags& flags) {
  RunOptions options = flags.check_layouts ? LayoutCheck::many_cells(flags.run) : flags.run;
  options.on_fault = flags.ticks ? OnFault::stop : OnFault::set_aside;
  return options;
}

const char* how_to_stop(const ClusterFlags& flags) {
  if (flags.on_mpi()) return "SIGUSR1 to mpirun stops";
  if (flags.is_shared()) return "Ctrl-C takes a worker out, and the last one stops the world";
  return "Ctrl-C stops, and --ticks N runs flat out";
}

std::string name_late_layers(const World& world) {
  std::string text;
  for (const LateLayer& late : world.late_layers())
    text += fmt::format("; layer '{}' was {:.1f} ms late", late.name, late.seconds * 1000);
  return text;
}

}  // namespace

std::unique_ptr<node::Station> open_station(Invocation& invocation) {
  const int threads = invocation.flags.run.threads;
  return std::make_unique<node::Station>(invocation.game, invocation.flags.gateway.listen,
                                         threads != 0 ? threads : Executor::cores(),
                                         [&log = invocation.log](std::string_view text) { log.info(text); });
}

Runner::Runner(Invocation& invocation, cluster::Helm* helm)
    : invocation_(&invocation), helm_(helm), last_tick_(invocation.flags.ticks) {
  const Game& game = invocation.game;
  const EngineFlags& flags = invocation.flags;
  Log& log = invocation.log;
  if (flags.replay) {
    replay_.emplace(game, flags.keep.file,
                    ReplayOptions{run_options(flags),
                                  flags.replay_from,
                                  flags.record,
                                  flags.keep.allow_changed_assets,
                                  {},
                                  flags.cluster.nats});
    if (last_tick_ && (*last_tick_ < world().tick() || *last_tick_ > replay_->last_tick())) {
      throw InputError{fmt::format("--ticks is {}, but the replay runs from tick {} to {}", *last_tick_,
                                   world().tick(), replay_->last_tick())};
    }
    last_tick_ = last_tick_.value_or(replay_->last_tick());
    log.info(fmt::format("replaying from tick {} to {}", world().tick(), *last_tick_));
  } else {
    const LiveOptions options{run_options(flags), flags.keep, flags.record,
                              [&log](std::string_view text) { log.info(text); }};
    if (helm == nullptr && serves_clients(flags, game)) station_ = open_station(invocation);
    live_.emplace(helm != nullptr ? helm->open(game, options) : LiveWorld{game, options});
    if (station_) host_.emplace(*station_, *live_);
  }
  invocation.totals.splits += world().statistics().splits;
  if (!flags.check_layouts) return;
  check_.emplace(game, world(), replay_ || live_->resumed()).compare(world());
  subscribe({.inputs = true},
            [this](const std::shared_ptr<const Frame>& frame) { check_->submit(frame->inputs); });
}

void Runner::subscribe(const FrameOptions& options, World::Subscriber subscriber) {
  replay_ ? replay_->subscribe(options, std::move(subscriber))
          : live_->subscribe(options, std::move(subscriber));
}

std::optional<cluster::Outcome> Runner::run() {
  if (!last_tick_) serve();
  while (goes_on()) step();
  invocation_->progress.clear();
  replay_ ? replay_->close() : live_->close();
  if (course_ == cluster::Course::hand_on) return std::nullopt;
  if (replay_)
    invocation_->log.info(
        fmt::format("the replay had each of the {} hashes that were recorded", replay_->hashes_verified()));
  if (check_) std::fputs("one cell and many agreed at every tick\n", stderr);
  return finish();
}

bool Runner::goes_on() {
  using cluster::Course;
  if ((last_tick_ && world().tick() >= *last_tick_) || (!replay_ && world().ended())) return false;
  if (course_ == Course::go_on && helm_ != nullptr) course_ = helm_->course();
  if (helm_ == nullptr && invocation_->stop.received()) course_ = Course::stop;
  return course_ == Course::go_on;
}

void Runner::serve() {
  Log& log = invocation_->log;
  const double tick_hz = invocation_->game.definition().world.tick_hz;
  subscribe({}, [this](const std::shared_ptr<const Frame>& frame) {
    faults_.add(*frame);
    invocation_->totals.faults += frame->faults.size();
  });
  if (invocation_->totals.times.count() == 0)
    log.info(
        fmt::format("serving at {} ticks a second; {}", tick_hz, how_to_stop(invocation_->flags.cluster)));

  Pacer pacer{tick_hz, SteadyClock::now()};
  RateLimit overruns{1, std::chrono::seconds{10}};
  while (goes_on()) {
    const bool is_behind = helm_ != nullptr && helm_->is_behind();
    if (SteadyClock::now() < pacer.due() && !is_behind) {
      if (station_) station_->tend();
      // Neither a signal nor a change in the cluster wakes it.
      constexpr std::chrono::milliseconds longest_sleep{50};
      std::this_thread::sleep_until(std::min(
          pacer.due(), SteadyClock::now() + (station_ ? node::Station::longest_sleep : longest_sleep)));
      continue;
    }
    const Milliseconds took = step();
    const SteadyClock::time_point now = SteadyClock::now();
    if (took > pacer.period() && overruns.admit(now)) {
      log.warn(fmt::format("tick {} took {:.1f} ms of its {:.1f}, so the world runs slower than real time{}",
                           world().tick(), took.count(), Milliseconds{pacer.period()}.count(),
                           name_late_layers(world())));
    }
    if (!is_behind) pacer.finish_tick(now);
  }
  faults_.flush();
}

Milliseconds Runner::step() {
  const SteadyClock::time_point started = SteadyClock::now();
  if (helm_ != nullptr) helm_->take_inputs(*live_);
  if (host_) {
    host_->step();
  } else {
    replay_ ? replay_->step() : live_->step();
  }
  if (helm_ != nullptr) helm_->after_tick(*live_);
  const Milliseconds took = SteadyClock::now() - started;
  Totals& totals = invocation_->totals;
  totals.times.add(took);
  totals.add(world().statistics());
  for (const LateLayer& late : world().late_layers()) totals.layer_wait_ms += late.seconds * 1000;
  if (check_) check_->compare(world());
  invocation_->progress.update(world(), totals.times);
  return took;
}

cluster::Outcome Runner::finish() {
  Totals& totals = invocation_->totals;
  totals.stopped_by = last_tick_ && world().tick() >= *last_tick_ ? StoppedBy::ticks : StoppedBy::signal;
  if (world().ended()) totals.stopped_by = StoppedBy::game;
  if (station_) totals.gateway = station_->gateway().statistics();
  if (helm_ != nullptr) totals.workers_wanted = helm_->workers_wanted();

  Result result;
  cluster::Outcome outcome;
  // A game that fails to write its own files does not also cost the report of a long run.
  try {
    for (const auto& on_finish : invocation_->program.on_finish) on_finish(world(), result);
  } catch (...) {
    outcome = cluster::Outcome::from_exception();
  }
  Report report = make_report(world(), totals, result);
  outcome.report = std::move(report.json);
  outcome.summary = std::move(report.summary);
  return outcome;
}

}  // namespace shardless::app
