#pragma once

#include "base/system/clock.hpp"

#include <deque>

namespace shardless::gateway {

/// Measures how quickly the world runs, as a share of its tick rate: 1 unless it is overloaded, and 0 while
/// it stands still.
class PaceMeter {
 public:
  explicit PaceMeter(double tick_hz) : tick_hz_(tick_hz) {}

  void note_tick(Instant now);
  /// It changes only by steps that are worth telling clients of.
  float share(Instant now) const;

 private:
  double tick_hz_;
  std::deque<Instant> ticks_;
  float running_share_ = 1;
};

}  // namespace shardless::gateway
