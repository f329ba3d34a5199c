#include "server/driver/runner.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

#include "base/system/activity.hpp"
#include "base/system/entropy.hpp"
#include "inspector/monitoring/overrun_report.hpp"
#include "persistence/world_backend.hpp"
#include "server/driver/pacer.hpp"
#include "server/report/restart_advice.hpp"

namespace shardless::server {
namespace {

/// A whole cluster waits so long at a death or a drain.
constexpr double service_wait_seconds = 1;

RunOptions run_options(RunContext& invocation) {
  const EngineFlags& flags = invocation.flags;
  RunOptions options = invocation.run_options();
  // A world that is resumed has its own.
  if (flags.draws_seed) options.seed = unique_id();
  if (flags.check_layouts) options = LayoutCheck::many_cells(options);
  options.on_fault = flags.on_fault();
  return options;
}

const char* how_to_stop(const ClusterFlags& flags) {
  if (flags.on_mpi()) return "SIGUSR1 to mpirun stops";
  if (flags.is_shared()) return "Ctrl-C takes a worker out, and the last one stops the world";
  return "Ctrl-C stops, and --ticks N runs flat out";
}

}  // namespace

Runner::Runner(RunContext& invocation, cluster::ClusterDriver* driver)
    : invocation_(&invocation), driver_(driver), last_tick_(invocation.flags.ticks) {
  advising([this] { open(); });
}

void Runner::advising(FunctionRef<void()> action) {
  const EngineFlags& flags = invocation_->flags;
  if (!flags.is_persistent()) return action();
  try {
    action();
  } catch (const Error& error) {
    const auto* failure = dynamic_cast<const TickFailure*>(&error);
    // Nothing was kept of a world that failed to start.
    if (failure == nullptr || failure->tick == 0) throw;
    const bool is_journaled = !live_ || world().tick() >= failure->tick;
    std::vector<WorldInput> edits;
    if (!is_journaled) std::ranges::copy(LiveWorldAccess::pending_inputs(*live_), std::back_inserter(edits));
    if (driver_ == nullptr) {
      live_.reset();
      host_.reset();
      gateway_runner_.reset();
    }
    throw Error{error.what() + advice_after(*failure, is_journaled, edits, *invocation_)};
  } catch (const std::bad_alloc&) {
    // A cluster goes on with its other workers.
    if (driver_ != nullptr) throw;
    live_.reset();
    throw Error{"out of memory" + advice_for_lack_of_memory(*invocation_)};
  }
}

void Runner::open() {
  RunContext& invocation = *invocation_;
  const Game& game = invocation.game;
  const EngineFlags& flags = invocation.flags;
  Log& log = invocation.log;
  if (flags.replay) {
    ReplayOptions options = flags.replay_options(run_options(invocation));
    options.from = flags.replay_from;
    options.record = flags.record;
    options.warn = [&log](std::string_view text) { log.warn(text); };
    replay_.emplace(game, flags.keep.file, options);
    if (last_tick_ && (*last_tick_ < world().tick() || *last_tick_ > replay_->last_tick())) {
      throw InputError{fmt::format("--ticks is {}, but the replay runs from tick {} to {}", *last_tick_,
                                   world().tick(), replay_->last_tick())};
    }
    log.info(fmt::format("replaying from tick {} to {}", world().tick(),
                         last_tick_.value_or(replay_->last_tick())));
    if (!last_tick_ && !flags.paused) last_tick_ = replay_->last_tick();
  } else {
    const LiveOptions options{run_options(invocation),
                              flags.keep,
                              flags.record,
                              [&log](std::string_view text) { log.info(text); },
                              [&log](std::string_view text) { log.warn(text); },
                              service_wait_seconds};
    if (driver_ == nullptr && serves_clients(flags, game)) gateway_runner_ = invocation.open_gateway_runner();
    live_.emplace(driver_ != nullptr ? driver_->open(game, options) : LiveWorld{game, options});
    if (gateway_runner_) host_.emplace(*gateway_runner_, *live_);
    if (flags.has_seed && world().options().seed != flags.run.seed)
      log.warn("--seed is ignored, since the world goes on with the seed that it was saved with");
    if (last_tick_ && live_->resumed() && *last_tick_ <= world().tick())
      log.warn(fmt::format("no tick runs: --ticks {} names the tick to stop at, and the world is at {}",
                           *last_tick_, world().tick()));
  }
  invocation.totals.counts.splits += world().statistics().splits;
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
  std::optional<cluster::Outcome> outcome;
  advising([&] { outcome = run_to_end(); });
  return outcome;
}

std::optional<cluster::Outcome> Runner::run_to_end() {
  subscribe({}, [this](const std::shared_ptr<const Frame>& frame) {
    faults_.add(*frame);
    invocation_->totals.faults += frame->faults.size();
  });
  if (!last_tick_) serve();
  while (goes_on()) step();
  faults_.flush();
  invocation_->progress.clear();
  replay_ ? replay_->close() : live_->close();
  if (course_ == cluster::Directive::hand_on) return std::nullopt;
  if (live_ && invocation_->flags.is_persistent() && !LiveWorldAccess::pending_inputs(*live_).empty())
    invocation_->log.info(
        "the inspector's last edits still wait for their tick, and are kept with the world");
  if (replay_)
    invocation_->log.info(
        fmt::format("the replay had each of the {} hashes that were recorded", replay_->hashes_verified()));
  if (check_) invocation_->log.write_summary("one cell and many agreed at every tick\n");
  return finish();
}

bool Runner::goes_on() {
  using cluster::Directive;
  if ((last_tick_ && world().tick() >= *last_tick_) || (!replay_ && world().ended())) return false;
  if (course_ == Directive::go_on && driver_ != nullptr) course_ = driver_->course();
  if (driver_ == nullptr && invocation_->stop.received()) course_ = Directive::stop;
  return course_ == Directive::go_on;
}

inspector::InspectedWorld Runner::subject() {
  const EngineFlags& flags = invocation_->flags;
  const bool is_on_nats =
      flags.keep.file.empty() && !flags.cluster.on_mpi() && !flags.cluster.on_private_server;
  return {.name = invocation_->program.name,
          .game = invocation_->game,
          .live = live_ ? &*live_ : nullptr,
          .replay = replay_ ? &*replay_ : nullptr,
          .location = is_on_nats ? flags.cluster.address : flags.keep.file,
          // One thread, since the live world needs the others.
          .replaying = flags.replay_options({.threads = 1, .cells = flags.run.cells, .simd = flags.run.simd}),
          .gateways = [this]() -> std::map<std::uint64_t, std::string> {
            if (gateway_runner_) return {{gateway_runner_->gateway().id(), label_of_this_process()}};
            return driver_ != nullptr ? driver_->gateways() : std::map<std::uint64_t, std::string>{};
          }};
}

void Runner::serve() {
  Log& log = invocation_->log;
  const double tick_hz = invocation_->game.definition().world.tick_hz;

  inspector::InspectorState& inspector_state = invocation_->inspector_state;
  if (driver_ != nullptr) inspector_state.paused = driver_->paused().value_or(inspector_state.paused);
  inspector_state.steps_left =
      driver_ != nullptr ? std::max(driver_->step_goal(), world().tick()) - world().tick() : 0;
  inspector::Inspector inspector{subject(), inspector_state};
  invocation_->announce_http_endpoint();
  if (invocation_->totals.times.count() == 0)
    log.info(
        fmt::format("serving at {} ticks a second; {}", tick_hz, how_to_stop(invocation_->flags.cluster)));
  if (inspector_state.paused)
    log.info(fmt::format("paused at tick {}, until the inspector steps or resumes", world().tick()));

  for (Pacer pacer{tick_hz, SteadyClock::now()}; goes_on();) {
    inspector.poll();
    if (replay_ && world().tick() == replay_->last_tick()) {
      inspector_state.paused = true;
      inspector_state.steps_left = 0;
    }
    if (driver_ != nullptr) {
      driver_->announce_step_goal(
          inspector_state.steps_left != 0 ? world().tick() + inspector_state.steps_left : 0);
      driver_->announce_pause(inspector_state.paused);
    }
    const bool is_behind = driver_ != nullptr && driver_->is_behind();
    const SteadyClock::time_point due = inspector_state.paused ? SteadyClock::time_point::max() : pacer.due();
    if (!is_behind && inspector_state.steps_left == 0 && SteadyClock::now() < due) {
      rest(due);
      continue;
    }
    const Milliseconds took = step();
    inspector.after_tick(std::chrono::round<Duration>(took));
    if (took > pacer.period()) warn_of_overrun(took, pacer.period());
    if (inspector_state.steps_left > 0) {
      --inspector_state.steps_left;
    } else if (!is_behind) {
      pacer.finish_tick(SteadyClock::now());
    }
  }
  inspector.finish_edits();
}

void Runner::rest(SteadyClock::time_point until) {
  if (gateway_runner_) gateway_runner_->tend();
  // Neither a signal nor a change in the cluster wakes it.
  constexpr std::chrono::milliseconds longest_sleep{50};
  invocation_->inspector_state.request_queue.wait_until(std::min(
      until, SteadyClock::now() + (gateway_runner_ ? server::GatewayRunner::longest_sleep : longest_sleep)));
}

void Runner::warn_of_overrun(Milliseconds took, Milliseconds period) {
  // A slight overrun must not hide a severe one.
  if (!overruns_.admit(SteadyClock::now()) && took < 4 * last_overrun_) return;
  last_overrun_ = took;
  invocation_->log.warn(
      fmt::format("tick {} took {:.1f} ms of its {:.1f}, so the world runs slower than real time; {}",
                  world().tick(), took.count(), period.count(), inspector::name_slowest(world())));
}

Milliseconds Runner::step() {
  const SteadyClock::time_point started = SteadyClock::now();
  {
    const TimedActivity activity{host_ ? Activity::Kind::gateway : Activity::Kind::cluster};
    if (driver_ != nullptr) driver_->take_inputs(*live_);
    if (host_) {
      host_->step();
    } else {
      replay_ ? replay_->step() : live_->step();
    }
    if (driver_ != nullptr) driver_->after_tick(*live_);
  }
  const Milliseconds took = SteadyClock::now() - started;
  RunTotals& totals = invocation_->totals;
  totals.times.add(took);
  totals.add(world().statistics());
  for (const LateLayer& late : world().late_layers()) totals.layer_wait_ms += late.seconds * 1000;
  if (check_) check_->compare(world());
  invocation_->progress.update(world(), totals.times);
  return took;
}

cluster::Outcome Runner::finish() {
  RunTotals& totals = invocation_->totals;
  totals.stopped_by = last_tick_ && world().tick() >= *last_tick_ ? StoppedBy::ticks : StoppedBy::signal;
  if (world().ended()) totals.stopped_by = StoppedBy::game;
  if (gateway_runner_) totals.gateway = gateway_runner_->gateway().statistics();
  if (driver_ != nullptr) totals.workers_wanted = driver_->workers_wanted();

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

}  // namespace shardless::server
