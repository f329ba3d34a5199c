#pragma once

#include <chrono>
#include <stdexcept>
#include <string>
#include <thread>

namespace support {

struct Polling {
  std::chrono::nanoseconds interval = std::chrono::milliseconds{5};
  /// Only a test that fails waits this long, so it can allow for a loaded machine.
  std::chrono::nanoseconds limit = std::chrono::minutes{2};
};

/// Calls `holds` until it is true or the limit has passed on `clock`, and returns its last result.
[[nodiscard]] bool eventually_on(auto& clock, const auto& holds, const Polling& polling = {}) {
  for (const auto deadline = clock.now() + polling.limit; !holds(); clock.sleep_for(polling.interval)) {
    if (clock.now() >= deadline) return false;
  }
  return true;
}

/// Not the engine's `Clock`, which some test programs do not link.
struct RealClock {
  static auto now() { return std::chrono::steady_clock::now(); }
  static void sleep_for(std::chrono::nanoseconds time) { std::this_thread::sleep_for(time); }
};

[[nodiscard]] bool eventually(const auto& holds, const Polling& polling = {}) {
  const RealClock clock;
  return eventually_on(clock, holds, polling);
}

/// Throws, naming the event, if it does not happen.
void wait_until(const std::string& event, const auto& has_happened, const Polling& polling = {}) {
  if (!eventually(has_happened, polling)) throw std::runtime_error{"waited in vain for " + event};
}

}  // namespace support
