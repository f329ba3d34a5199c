#pragma once

#include "base/system/clock.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace shardless::client_side {

/// Estimates which of the server's ticks is arriving at any moment.
class ServerClock {
 public:
  explicit ServerClock(double tick_hz) : tick_hz_(tick_hz), longest_gap_(std::max(tick_hz / 2, 4.0)) {}

  void set_time(Instant now) {
    now_ = now;
    ticks_ = std::max(ticks_, std::min(estimate(), heard_ + longest_gap_));
  }

  /// The share of its tick rate at which the server runs from now on.
  void set_pace(double pace) {
    estimate_ = estimate();
    if (heard_at_) heard_at_ = now_;
    pace_ = pace;
  }

  /// For a tick that is later than all before.
  void hear(std::uint64_t tick) {
    heard_ = static_cast<double>(tick);
    const double error = heard_ - estimate();
    // At the start, or after a pause.
    if (!heard_at_ || std::abs(error) > longest_gap_) {
      estimate_ = heard_;
    } else {
      const double share = std::clamp(2 * in_seconds(now_ - *heard_at_), 0.02, 0.5);
      estimate_ = estimate() + (error * share);
      jitter_ += (std::abs(error) - jitter_) * share;
    }
    heard_at_ = now_;
    set_time(now_);
  }

  /// It never goes back, but waits for an estimate that has. It also waits for a server that has paused.
  double ticks() const { return ticks_; }
  /// In ticks.
  double jitter() const { return jitter_; }
  double pace() const { return pace_; }

 private:
  double estimate() const {
    return estimate_ + (in_seconds(now_ - heard_at_.value_or(now_)) * tick_hz_ * pace_);
  }

  double tick_hz_;
  double longest_gap_;
  double pace_ = 1;
  double ticks_ = 0;
  double heard_ = 0;
  /// As of `heard_at_`.
  double estimate_ = 0;
  double jitter_ = 0;
  Instant now_;
  std::optional<Instant> heard_at_;
};

}  // namespace shardless::client_side
