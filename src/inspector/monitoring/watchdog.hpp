#pragma once

#include "base/system/clock.hpp"

#include <stop_token>
#include <string_view>
#include <thread>

namespace shardless::inspector {

/// How long a world may take over one thing before it counts as stuck.
Duration stuck_after(double tick_hz);

/// Warns, from a thread of its own, when the thread that made it is stuck in one `Activity`, and names that.
class Watchdog {
 public:
  using Warn = std::function<void(std::string_view text)>;

  Watchdog(double tick_hz, Warn warn);

 private:
  void watch(const std::stop_token& stop) const;

  Duration limit_;
  Warn warn_;
  std::thread::id watched_ = std::this_thread::get_id();
  /// Last, so that it ends before what it works on goes.
  std::jthread thread_;
};

}  // namespace shardless::inspector
