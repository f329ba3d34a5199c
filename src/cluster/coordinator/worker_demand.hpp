#pragma once

#include "base/system/clock.hpp"

namespace shardless::cluster {

/// How many workers like the present ones a world needs for its ticks. It rises within a second, and falls
/// only after ten seconds of low load, since each change pauses the world.
class WorkerDemand {
 public:
  /// `tick_seconds` is what a tick may take.
  explicit WorkerDemand(double tick_seconds) : tick_seconds_(tick_seconds) {}

  /// The first ticks on other workers are slow, and are not counted.
  void begin_epoch(Instant now, int workers);
  /// `busy_seconds` is what the cells of all workers took, added up.
  void add_tick(Instant now, double busy_seconds);
  int wanted() const { return wanted_; }

 private:
  double tick_seconds_;
  int wanted_ = 0;
  int ticks_to_skip_ = 0;
  Instant window_began_;
  double busy_seconds_ = 0;
  int ticks_ = 0;
  Instant last_needed_;
  /// The most that any window since then would have been content with.
  int enough_ = 0;
};

}  // namespace shardless::cluster
