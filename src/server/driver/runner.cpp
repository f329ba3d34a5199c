#include "server/driver/runner.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include "base/system/entropy.hpp"
#include "inspector/monitoring/overrun_report.hpp"
#include "server/driver/local_driver.hpp"
#include "server/driver/pacer.hpp"
#include "server/driver/replay_driver.hpp"
#include "server/report/restart_advice.hpp"

namespace shardless::server {
namespace {

RunOptions run_options(RunContext& context) {
  const EngineFlags& flags = context.flags;
  RunOptions options = context.run_options();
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

std::optional<cluster::Outcome> Runner::run() {
  // If a stored world fails, the error also gives the command that gets it going again.
  const bool advises = context_->flags.is_persistent();
  try {
    open();
    return run_to_end();
  } catch (const Error& error) {
    const auto* failure = dynamic_cast<const TickFailure*>(&error);
    // Nothing was stored of a world that failed to start.
    if (!advises || failure == nullptr || failure->tick == 0) throw;
    const auto edits = driver_->unjournaled_edits(failure->tick);
    driver_->release();
    throw Error{error.what() +
                advice_after(*failure, !edits, edits.value_or(std::vector<WorldInput>{}), *context_)};
  } catch (const std::bad_alloc&) {
    if (!advises || !driver_->release()) throw;
    throw Error{"out of memory" + advice_for_lack_of_memory(*context_)};
  }
}

void Runner::open() {
  last_tick_ = driver_->open(run_options(*context_));
  context_->totals.counts.splits += world().statistics().splits;
  if (context_->flags.check_layouts) {
    check_.emplace(context_->game, world(), driver_->is_restored()).compare(world());
    driver_->subscribe({.inputs = true},
                       [this](const std::shared_ptr<const Frame>& frame) { check_->submit(frame->inputs); });
  }
  driver_->subscribe({}, [this](const std::shared_ptr<const Frame>& frame) {
    faults_.add(*frame);
    context_->totals.faults += frame->faults.size();
  });
}

std::optional<cluster::Outcome> Runner::run_to_end() {
  if (!last_tick_) run_in_real_time();
  while (should_tick()) tick();
  faults_.flush();
  context_->progress.clear();
  const bool ends_run = directive_ != cluster::Directive::hand_on;
  driver_->close(ends_run);
  if (!ends_run) return std::nullopt;
  if (check_) context_->log.write_summary("one cell and many agreed at every tick\n");
  return finish();
}

bool Runner::should_tick() {
  if (last_tick_ && world().tick() >= *last_tick_) return false;
  if (directive_ == cluster::Directive::go_on) directive_ = driver_->directive();
  return directive_ == cluster::Directive::go_on;
}

inspector::InspectedWorld Runner::inspected_world() {
  const EngineFlags& flags = context_->flags;
  const bool is_on_nats =
      flags.keep.file.empty() && !flags.cluster.on_mpi() && !flags.cluster.on_private_server;
  inspector::InspectedWorld inspected{
      .name = context_->program.name,
      .game = context_->game,
      .location = is_on_nats ? flags.cluster.address : flags.keep.file,
      // One thread, since the live world needs the others.
      .replaying = flags.replay_options({.threads = 1, .cells = flags.run.cells, .simd = flags.run.simd})};
  driver_->expose(inspected);
  return inspected;
}

void Runner::run_in_real_time() {
  Log& log = context_->log;
  const double tick_hz = context_->game.definition().world.tick_hz;

  inspector::InspectorState& controls = context_->inspector_state;
  driver_->restore_controls(controls);
  inspector::Inspector inspector{inspected_world(), controls};
  context_->announce_http_endpoint();
  if (context_->totals.times.count() == 0)
    log.info(fmt::format("serving at {} ticks a second; {}", tick_hz, how_to_stop(context_->flags.cluster)));
  if (controls.paused)
    log.info(fmt::format("paused at tick {}, until the inspector steps or resumes", world().tick()));

  for (Pacer pacer{tick_hz, SteadyClock::now()}; should_tick();) {
    inspector.poll();
    driver_->update_controls(controls);
    const bool is_behind = driver_->is_behind();
    const SteadyClock::time_point due = controls.paused ? SteadyClock::time_point::max() : pacer.due();
    if (!is_behind && controls.steps_left == 0 && SteadyClock::now() < due) {
      // Neither a signal nor a change in the cluster ends a wait.
      constexpr std::chrono::milliseconds longest_sleep{50};
      controls.request_queue.wait_until(std::min(due, SteadyClock::now() + longest_sleep));
      continue;
    }
    const Milliseconds took = tick();
    inspector.after_tick(std::chrono::round<Duration>(took));
    if (took > pacer.period()) warn_of_overrun(took, pacer.period());
    if (controls.steps_left > 0) {
      --controls.steps_left;
    } else if (!is_behind) {
      pacer.finish_tick(SteadyClock::now());
    }
  }
  inspector.finish_edits();
}

void Runner::warn_of_overrun(Milliseconds took, Milliseconds period) {
  // A slight overrun must not hide a severe one.
  if (!overruns_.admit(SteadyClock::now()) && took < 4 * last_overrun_) return;
  last_overrun_ = took;
  context_->log.warn(
      fmt::format("tick {} took {:.1f} ms of its {:.1f}, so the world runs slower than real time; {}",
                  world().tick(), took.count(), period.count(), inspector::name_slowest(world())));
}

Milliseconds Runner::tick() {
  const SteadyClock::time_point started = SteadyClock::now();
  driver_->tick();
  const Milliseconds took = SteadyClock::now() - started;
  RunTotals& totals = context_->totals;
  totals.times.add(took);
  totals.add(world().statistics());
  for (const LateLayer& late : world().late_layers()) totals.layer_wait_ms += late.seconds * 1000;
  if (check_) check_->compare(world());
  context_->progress.update(world(), totals.times);
  return took;
}

cluster::Outcome Runner::finish() {
  RunTotals& totals = context_->totals;
  totals.stopped_by = last_tick_ && world().tick() >= *last_tick_ ? StoppedBy::ticks : StoppedBy::signal;
  if (world().ended()) totals.stopped_by = StoppedBy::game;
  driver_->add_totals(totals);

  Result result;
  cluster::Outcome outcome;
  // A game that fails to write its own files does not also cost the report of a long run.
  try {
    for (const auto& on_finish : context_->program.on_finish) on_finish(world(), result);
  } catch (...) {
    outcome = cluster::Outcome::from_exception();
  }
  Report report = make_report(world(), totals, context_->flags.game_flags, result);
  outcome.report = std::move(report.json);
  outcome.summary = std::move(report.summary);
  return outcome;
}

cluster::Outcome run_locally(RunContext& context) {
  if (context.flags.replay) {
    ReplayDriver driver{context};
    return Runner{context, driver}.run().value();
  }
  LocalDriver driver{context};
  return Runner{context, driver}.run().value();
}

}  // namespace shardless::server
