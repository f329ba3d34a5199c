#include "server/gateways/overload_controller.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace shardless::server {
namespace {

/// A gateway that never rests measures just under 1.
constexpr double overloaded_above = 0.97;
/// A smaller overload must show in two windows, since a busy machine causes short ones.
constexpr double urgent_above = 1.15;
/// Much of the load does not depend on the rates, so a step down often fits from here.
constexpr double worth_a_try_below = 0.9;
/// A step down at most doubles the load, so from here it always fits.
constexpr double safe_below = 0.4;

}  // namespace

OverloadController::OverloadController(double tick_hz, unsigned max_level, Instant now)
    : period_seconds_(1 / tick_hz), max_level_(max_level), window_{now}, calm_since_(now) {}

void OverloadController::note_round(Instant now, Duration busy, std::size_t ticks) {
  constexpr std::chrono::milliseconds least_window{250};
  constexpr int least_rounds = 3;
  // Once one step down has fitted, the overload is likely over.
  const std::chrono::milliseconds least_calm{last_fall_ ? 500 : 2000};
  window_.total += in_seconds(busy);
  window_.worst = std::max(window_.worst, in_seconds(busy));
  window_.ticks += ticks;
  if (++window_.rounds < least_rounds || now - window_.began < least_window) return;

  // A world that runs slowly leaves more time than its period.
  const double seconds_per_tick =
      std::max(period_seconds_, in_seconds(now - window_.began) / static_cast<double>(window_.ticks));
  // One slow round is a hiccup, which lower rates would not have prevented.
  load_ = (window_.total - window_.worst) / (window_.rounds - 1) / seconds_per_tick;
  const bool was_in_doubt = std::exchange(is_in_doubt_, false);
  window_ = {now};
  calm_load_ = std::max(calm_load_, load_);
  if (load_ > overloaded_above) {
    is_in_doubt_ = !was_in_doubt && load_ <= urgent_above;
    if (!is_in_doubt_) rise(now);
  } else if (level_ != 0 && load_ < fall_below()) {
    if (now - calm_since_ < least_calm) return;
    fall(now);
  }
  calm_since_ = now;
  calm_load_ = 0;
}

double OverloadController::fall_below() const {
  // A step down that did not fit will not until there is less to do.
  if (failed_fall_ && failed_fall_->from == level_) return std::max(safe_below, 0.8 * failed_fall_->load);
  return worth_a_try_below;
}

void OverloadController::rise(Instant now) {
  constexpr std::chrono::seconds trial{5};
  // A round that covers many ticks overstates what is needed.
  constexpr double most_steps = 3;
  const auto fall = std::exchange(last_fall_, std::nullopt);
  // Any other overload shows that the work has changed, and may have been why the last step failed too.
  failed_fall_ = fall && now - fall->at < trial ? fall : std::nullopt;
  const auto steps =
      static_cast<unsigned>(std::min(std::ceil(std::log2(load_ / overloaded_above)), most_steps));
  level_ = std::min(level_ + steps, max_level_);
}

void OverloadController::fall(Instant now) {
  last_fall_ = {now, level_, calm_load_};
  --level_;
  for (double expected = 2 * calm_load_; level_ != 0 && expected < safe_below; expected *= 2) --level_;
}

}  // namespace shardless::server
