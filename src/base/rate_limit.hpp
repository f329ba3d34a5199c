#pragma once

#include "base/system/clock.hpp"

namespace shardless {

/// Admits a number of events in each window of time, which opens with its first event.
class RateLimit {
 public:
  RateLimit(int events, Duration window) : events_(events), window_(window) {}

  bool admit(Instant now) {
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
  Duration window_;
  int left_ = 0;
  Instant closes_ = Instant::min();
};

}  // namespace shardless
