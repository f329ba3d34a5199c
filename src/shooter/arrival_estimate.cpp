#include <shardless/detail/shooter/input_buffer.hpp>

#include "shooter/systems.hpp"

#include <cmath>

namespace shardless::detail {

using shooter::InputTiming;

bool ArrivalEstimate::is_sound() const {
  constexpr float most = 1e9F;
  return std::ranges::all_of(std::array{std::abs(mean), spread, caution, urgency, usual_lag.value_or(0)},
                             [](float number) { return number >= 0 && number < most; });
}

void ArrivalEstimate::steer_clock(std::uint64_t tick, std::int64_t depth, std::uint64_t newest,
                                  InputTiming& timing) {
  constexpr auto most = static_cast<float>(InputTiming::most_speed_change);
  constexpr float deepest = 8;
  constexpr std::uint32_t outage = 8;
  // A change of speed shows only a round trip later, so a higher gain would swing.
  constexpr float gain = 0.02F;
  const float target = std::min(1 + (0.7F * spread) + caution, deepest);

  // A claim beyond the window must not hide the honest ones that follow it.
  if (newest > timing.newest || (newest != 0 && timing.newest > tick + shooter::input_window)) {
    timing.newest = newest;
    const double error =
        std::clamp(target - (static_cast<double>(newest) - static_cast<double>(tick)), -1e6, 1e6);
    timing.jump = std::abs(error) > 6 + (3 * spread) ? static_cast<std::int32_t>(std::lround(error)) : 0;
  }

  const bool is_starved = depth < 0 && timing.newest != 0;
  if (is_starved && missing == 0 && usual_lag) caution = std::min(caution + 0.2F, 3.0F);
  caution *= 1 - (1.0F / 600);
  missing = depth < 0 ? std::min(missing + 1, std::uint32_t{INT32_MAX}) : 0;
  if (timing.jump != 0 || missing > outage || timing.newest == 0) {
    mean = target;
  } else {
    const float off = static_cast<float>(depth) - mean;
    mean += 0.08F * off;
    spread += 0.02F * (std::abs(off) - spread);
  }
  urgency = is_starved ? most : 0.9F * urgency;
  timing.speed = 1 + (is_starved ? most : std::clamp(urgency + (gain * (target - mean)), -most, most));
}

float ArrivalEstimate::clamp_lag(float claimed, float last, float step, InputTiming& timing) {
  const float longest =
      std::max(2.0F * shooter::input_window, static_cast<float>(shooter::longest_rewind_seconds) / step + 1);
  // A client that makes several ticks in one frame saw one moment for them all.
  const float tolerance = std::max(2.0F, 0.07F / step);
  float lag = std::clamp(claimed, 0.0F, longest);
  if (usual_lag) {
    // What it sees never goes back in time.
    const float latest = last + static_cast<float>(missing) + 1.01F;
    lag = std::max(std::min(std::clamp(lag, *usual_lag - tolerance, *usual_lag + tolerance), latest), 0.0F);
  }
  usual_lag = usual_lag ? *usual_lag + ((lag - *usual_lag) / 16) : lag;
  timing.doubted += lag != claimed ? 1 : 0;
  return lag;
}

}  // namespace shardless::detail
