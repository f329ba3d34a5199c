#pragma once

#include <algorithm>

#include "server/steady_clock.hpp"

namespace shardless::server {

/// Says when each real-time tick is due. Time lost to a slow tick is never made up, so the world slows down
/// under load and does not race afterwards.
class Pacer {
 public:
  Pacer(double tick_hz, SteadyClock::time_point start)
      : period_(std::chrono::round<SteadyClock::duration>(
            std::chrono::duration<double>{std::min(1 / tick_hz, longest_period_seconds)})),
        due_(start) {}

  SteadyClock::duration period() const { return period_; }
  SteadyClock::time_point due() const { return due_; }

  void finish_tick(SteadyClock::time_point now) { due_ = std::max(due_ + period_, now); }

 private:
  // Keeps the arithmetic within the clock's range.
  static constexpr double longest_period_seconds = 1e9;

  SteadyClock::duration period_;
  SteadyClock::time_point due_;
};

}  // namespace shardless::server
