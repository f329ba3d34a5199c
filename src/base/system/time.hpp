#pragma once

#include <chrono>

namespace shardless {

using Instant = std::chrono::steady_clock::time_point;
using Duration = std::chrono::steady_clock::duration;

inline double in_seconds(Duration duration) { return std::chrono::duration<double>{duration}.count(); }
inline Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>{seconds});
}

}  // namespace shardless
