#include "app/runner.hpp"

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
      log_(program, progress_),
      world_(game, run_options(flags)) {
  totals_.splits = world_.statistics().splits;
  if (flags.check_layouts) check_.emplace(game, world_.options()).compare(world_);
}

void Runner::run(const StopSignals& stop) {
  if (last_tick_) {
    run_flat_out(*last_tick_, stop);
  } else {
    serve(stop);
  }
  progress_.clear();
  totals_.stopped_by = last_tick_ && world_.tick() >= *last_tick_ ? StoppedBy::ticks : StoppedBy::signal;
  if (world_.ended()) totals_.stopped_by = StoppedBy::game;
}

void Runner::run_flat_out(std::uint64_t last_tick, const StopSignals& stop) {
  while (world_.tick() < last_tick && !stop.received() && !world_.ended()) step();
}

void Runner::serve(const StopSignals& stop) {
  world_.subscribe({}, [this](const std::shared_ptr<const Frame>& frame) { faults_.add(*frame); });
  log_.info(fmt::format("serving at {} ticks a second; Ctrl-C stops, and --ticks N runs flat out", tick_hz_));

  Pacer pacer{tick_hz_, Clock::now()};
  RateLimit overruns{1, std::chrono::seconds{10}};
  while (!stop.received() && !world_.ended()) {
    const Milliseconds took = step();
    const Clock::time_point now = Clock::now();
    if (took > pacer.period() && overruns.admit(now)) {
      log_.warn(fmt::format("tick {} took {:.1f} ms of its {:.1f}, so the world runs slower than real time{}",
                            world_.tick(), took.count(), Milliseconds{pacer.period()}.count(),
                            name_late_layers(world_)));
    }
    pacer.finish_tick(now);
    stop.sleep_until(pacer.due());
  }
  faults_.flush();
  totals_.faults = faults_.count();
}

Milliseconds Runner::step() {
  const Clock::time_point started = Clock::now();
  world_.step();
  const Milliseconds took = Clock::now() - started;
  totals_.times.add(took);
  totals_.add(world_.statistics());
  for (const LateLayer& late : world_.late_layers()) totals_.layer_wait_ms += late.seconds * 1000;
  if (check_) check_->compare(world_);
  progress_.update(world_, totals_.times);
  return took;
}

}  // namespace shardless::app
