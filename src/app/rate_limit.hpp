#pragma once

#include <cstdint>

#include "app/clock.hpp"

namespace shardless::app {

/// Admits a number of events in each window of time, which opens with its first event.
class RateLimit {
 public:
  RateLimit(int events, SteadyClock::duration window) : events_(events), window_(window) {}

  bool admit(SteadyClock::time_point now) {
    if (now >= closes_) {
      closes_ = now + window_;
      left_ = events_;
    }
    if (left_ == 0) return false;
    --left_;
    return true;
  }

 private:
  int events_;
  SteadyClock::duration window_;
  int left_ = 0;
  SteadyClock::time_point closes_ = SteadyClock::time_point::min();
};

}  // namespace shardless::app
