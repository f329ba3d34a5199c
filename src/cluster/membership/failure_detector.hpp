#pragma once

#include "base/system/clock.hpp"

#include <algorithm>

namespace shardless::cluster {

/// Tells another process's failure from this one's loss of NATS, by the echo of its own messages. While NATS
/// is down, or this process is paused or cut off, no lease runs out.
class FailureDetector {
 public:
  FailureDetector(Duration lease, Instant now) : lease_(lease), last_echo_(now), since_(now) {}

  void echo(Instant now) {
    if (is_disconnected(now)) since_ = now;
    last_echo_ = now;
  }

  bool is_disconnected(Instant now) const { return now - last_echo_ > lease_ / 2; }
  bool has_expired(Instant last_heard, Instant now) const {
    return !is_disconnected(now) && now - std::max(last_heard, since_) > lease_;
  }

 private:
  Duration lease_;
  Instant last_echo_;
  Instant since_;
};

}  // namespace shardless::cluster
