#include "server/gateways/overload_controller.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace shardless::server {
namespace {

constexpr double overloaded_above = 0.9;
/// Much of the load does not depend on the rates, so a step down often fits from here.
constexpr double worth_a_try_below = 0.7;
/// A step down at most doubles the load, so from here it always fits.
constexpr double safe_below = 0.4;

}  // namespace

OverloadController::OverloadController(double tick_hz, unsigned max_level, Instant now)
    : period_seconds_(1 / tick_hz),
      last_round_at_(now),
      window_{now},
      calm_since_(now),
      fall_below_(max_level + 1, worth_a_try_below) {}

void OverloadController::note_round(Instant now, Duration busy, std::size_t ticks) {
  constexpr std::chrono::milliseconds least_window{250};
  constexpr int least_rounds = 3;
  constexpr std::chrono::seconds least_calm{2};
  // A world that runs slowly leaves more time than its period.
  const double elapsed = in_seconds(now - std::exchange(last_round_at_, now));
  const double load = in_seconds(busy) / std::max(period_seconds_, elapsed / static_cast<double>(ticks));
  window_.total += load;
  window_.worst = std::max(window_.worst, load);
  if (++window_.rounds < least_rounds || now - window_.began < least_window) return;

  // One slow round is a hiccup, which lower rates would not have prevented.
  load_ = (window_.total - window_.worst) / (window_.rounds - 1);
  window_ = {now};
  calm_load_ = std::max(calm_load_, load_);
  if (load_ > overloaded_above) {
    rise(now);
  } else if (level_ != 0 && load_ < fall_below_[level_]) {
    if (now - calm_since_ < least_calm) return;
    fall(now);
  }
  calm_since_ = now;
  calm_load_ = 0;
}

void OverloadController::rise(Instant now) {
  constexpr std::chrono::seconds trial{5};
  // A round that covers many ticks overstates what is needed.
  constexpr double most_steps = 3;
  if (const auto fall = std::exchange(last_fall_, std::nullopt); fall && now - fall->at < trial) {
    // That step down did not fit, and will not until there is less to do.
    fall_below_[fall->from] = std::max(safe_below, 0.8 * fall->load);
  } else if (level_ == 0) {
    std::ranges::fill(fall_below_, worth_a_try_below);
  }
  const auto steps =
      static_cast<unsigned>(std::min(std::ceil(std::log2(load_ / overloaded_above)), most_steps));
  level_ = std::min(level_ + steps, static_cast<unsigned>(fall_below_.size() - 1));
}

void OverloadController::fall(Instant now) {
  last_fall_ = {now, level_, calm_load_};
  --level_;
  for (double expected = 2 * calm_load_; level_ != 0 && expected < safe_below; expected *= 2) --level_;
}

}  // namespace shardless::server
