#pragma once

#include "core/clock.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace shardless::client {

/// Estimates which of the server's ticks is arriving at any moment.
class ServerClock {
 public:
  explicit ServerClock(double tick_hz) : tick_hz_(tick_hz) {}

  /// For a tick that is later than all before.
  void hear(std::uint64_t tick, Instant now) {
    const double error = static_cast<double>(tick) - (heard_at_ ? ticks_at(now) : HUGE_VAL);
    // After a pause, or at the start.
    if (std::abs(error) > std::max(tick_hz_ / 2, 4.0)) {
      estimate_ = static_cast<double>(tick);
    } else {
      const double share = std::clamp(2 * in_seconds(now - *heard_at_), 0.02, 0.5);
      estimate_ = ticks_at(now) + (error * share);
      jitter_ += (std::abs(error) - jitter_) * share;
    }
    heard_at_ = now;
  }

  double ticks_at(Instant now) const {
    return estimate_ + (in_seconds(now - heard_at_.value_or(now)) * tick_hz_);
  }
  /// In ticks.
  double jitter() const { return jitter_; }

 private:
  double tick_hz_;
  double estimate_ = 0;
  double jitter_ = 0;
  std::optional<Instant> heard_at_;
};

}  // namespace shardless::client
