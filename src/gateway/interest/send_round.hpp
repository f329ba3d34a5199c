#pragma once

#include "gateway/tracked_value.hpp"

namespace shardless::gateway {

/// The frames that one round of sending covers. They are several only if the gateway has fallen behind.
struct SendRound {
  static constexpr unsigned max_slowdown = 8;

  /// For a rate that has so many slower ones beside it: only one of so many turns is taken. A power of two.
  std::uint32_t stretch(unsigned slower_rates) const {
    return 1U << (slowdown - std::min(slowdown, slower_rates));
  }

  FrameNumber frame = 0;
  std::uint32_t frames = 1;
  /// Each step halves the slowest rate of an interest again, and begins on the next quicker one.
  unsigned slowdown = 0;
};

}  // namespace shardless::gateway
