#include "app/runner.hpp"

#include <shardless/core/error.hpp>

#include <fmt/core.h>

#include "app/pacer.hpp"

namespace shardless::app {
namespace {

RunOptions run_options(const EngineFlags& flags) {
  RunOptions options = flags.check_layouts ? LayoutCheck::many_cells(flags.run) : flags.run;
  options.on_fault = flags.ticks ? OnFault::stop : OnFault::set_aside;
  return options;
}

std::string name_late_layers(const World& world) {
  std::string text;
  for (const LateLayer& late : world.late_layers())
    text += fmt::format("; layer '{}' was {:.1f} ms late", late.name, late.seconds * 1000);
  return text;
}

}  // namespace

Runner::Runner(const std::string& program, const Game& game, const EngineFlags& flags)
    : last_tick_(flags.ticks),
      tick_hz_(game.definition().world.tick_hz),
      progress_(flags.progress, flags.ticks),
      log_(program, progress_) {
  if (flags.replay) {
    replay_.emplace(
        game, flags.keep.file,
        ReplayOptions{run_options(flags), flags.replay_from, flags.record, flags.keep.allow_changed_assets});
    if (last_tick_ && (*last_tick_ < world().tick() || *last_tick_ > replay_->last_tick())) {
      throw InputError{fmt::format("--ticks is {}, but the replay runs from tick {} to {}", *last_tick_,
                                   world().tick(), replay_->last_tick())};
    }
    last_tick_ = last_tick_.value_or(replay_->last_tick());
    log_.info(fmt::format("replaying from tick {} to {}", world().tick(), *last_tick_));
  } else {
    live_.emplace(game, LiveOptions{run_options(flags), flags.keep, flags.record,
                                    [this](std::string_view text) { log_.info(text); }});
  }
  totals_.splits = world().statistics().splits;
  if (!flags.check_layouts) return;
  check_.emplace(game, world(), replay_ || live_->resumed()).compare(world());
  subscribe({.inputs = true},
            [this](const std::shared_ptr<const Frame>& frame) { check_->submit(frame->inputs); });
}

void Runner::subscribe(const FrameOptions& options, World::Subscriber subscriber) {
  replay_ ? replay_->subscribe(options, std::move(subscriber))
          : live_->subscribe(options, std::move(subscriber));
}

void Runner::run(const StopSignals& stop) {
  if (last_tick_) {
    run_flat_out(*last_tick_, stop);
  } else {
    serve(stop);
  }
  progress_.clear();
  replay_ ? replay_->close() : live_->close();
  if (replay_)
    log_.info(
        fmt::format("the replay had each of the {} hashes that were recorded", replay_->hashes_verified()));
  totals_.stopped_by = last_tick_ && world().tick() >= *last_tick_ ? StoppedBy::ticks : StoppedBy::signal;
  if (world().ended()) totals_.stopped_by = StoppedBy::game;
}

void Runner::run_flat_out(std::uint64_t last_tick, const StopSignals& stop) {
  while (world().tick() < last_tick && !stop.received() && (replay_ || !world().ended())) step();
}

void Runner::serve(const StopSignals& stop) {
  subscribe({}, [this](const std::shared_ptr<const Frame>& frame) { faults_.add(*frame); });
  log_.info(fmt::format("serving at {} ticks a second; Ctrl-C stops, and --ticks N runs flat out", tick_hz_));

  Pacer pacer{tick_hz_, Clock::now()};
  RateLimit overruns{1, std::chrono::seconds{10}};
  while (!stop.received() && !world().ended()) {
    const Milliseconds took = step();
    const Clock::time_point now = Clock::now();
    if (took > pacer.period() && overruns.admit(now)) {
      log_.warn(fmt::format("tick {} took {:.1f} ms of its {:.1f}, so the world runs slower than real time{}",
                            world().tick(), took.count(), Milliseconds{pacer.period()}.count(),
                            name_late_layers(world())));
    }
    pacer.finish_tick(now);
    stop.sleep_until(pacer.due());
  }
  faults_.flush();
  totals_.faults = faults_.count();
}

Milliseconds Runner::step() {
  const Clock::time_point started = Clock::now();
  replay_ ? replay_->step() : live_->step();
  const Milliseconds took = Clock::now() - started;
  totals_.times.add(took);
  totals_.add(world().statistics());
  for (const LateLayer& late : world().late_layers()) totals_.layer_wait_ms += late.seconds * 1000;
  if (check_) check_->compare(world());
  progress_.update(world(), totals_.times);
  return took;
}

}  // namespace shardless::app
