#include "gateway/pace_meter.hpp"

#include <algorithm>
#include <cmath>

namespace shardless::gateway {

void PaceMeter::note_tick(Instant now) {
  constexpr std::size_t least_ticks = 5;
  constexpr std::size_t most_ticks = 64;
  constexpr double window_seconds = 0.5;
  constexpr double noise = 0.04;
  ticks_.push_back(now);
  while (ticks_.size() > most_ticks ||
         (ticks_.size() > least_ticks && in_seconds(now - ticks_[1]) > window_seconds))
    ticks_.pop_front();
  if (ticks_.size() < least_ticks) return;

  // One long gap is a pause that is over, and says nothing of the ticks to come.
  Duration longest{};
  for (std::size_t index = 1; index < ticks_.size(); ++index)
    longest = std::max(longest, ticks_[index] - ticks_[index - 1]);
  const double due = in_seconds(now - ticks_.front() - longest) * tick_hz_;
  const double measured = std::min(static_cast<double>(ticks_.size() - 2) / due, 1.0);
  if (measured > 1 - noise) {
    running_share_ = 1;
  } else if (std::abs(measured - running_share_) > noise * running_share_) {
    running_share_ = static_cast<float>(measured);
  }
}

float PaceMeter::share(Instant now) const {
  const double pause_seconds = std::max(0.1, 3 / (tick_hz_ * running_share_));
  return !ticks_.empty() && in_seconds(now - ticks_.back()) > pause_seconds ? 0 : running_share_;
}

}  // namespace shardless::gateway
