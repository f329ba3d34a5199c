#include "cluster/coordinator/worker_demand.hpp"

#include <shardless/world/run_options.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace shardless::cluster {
namespace {

constexpr std::chrono::seconds demand_window{1};
constexpr std::chrono::seconds shrink_delay{10};
/// Of a tick. The rest is for the exchange, and for workers that have more than their share.
constexpr double grow_above = 0.7;
constexpr double shrink_below = 0.5;

}  // namespace

void WorkerDemand::begin_epoch(Instant now, int workers) {
  if (wanted_ == 0) {
    wanted_ = workers;
    last_needed_ = now;
  }
  ticks_to_skip_ = 3;
}

void WorkerDemand::add_tick(Instant now, double busy_seconds) {
  if (ticks_to_skip_ > 0) {
    --ticks_to_skip_;
  } else {
    busy_seconds_ += busy_seconds;
    ++ticks_;
    if (now - window_began_ < demand_window) return;
    const auto needed_at = [&](double share) {
      return static_cast<int>(
          std::clamp<double>(std::ceil(busy_seconds_ / ticks_ / (share * tick_seconds_)), 1, max_workers));
    };
    wanted_ = std::max(wanted_, needed_at(grow_above));
    enough_ = std::max(enough_, needed_at(shrink_below));
    if (enough_ >= wanted_ || now - last_needed_ >= shrink_delay) {
      wanted_ = std::min(wanted_, std::exchange(enough_, 0));
      last_needed_ = now;
    }
  }
  window_began_ = now;
  busy_seconds_ = 0;
  ticks_ = 0;
}

}  // namespace shardless::cluster
