#pragma once

#include "base/system/time.hpp"
#include "protocol/netcode/token.hpp"

namespace shardless::protocol {

/// The date by which a server judges tokens. It runs with the steady clock. A step of the wall clock may be a
/// correction or a mistake, so it is followed only once a token shows that the minter agrees with it.
class TokenClock {
 public:
  /// A moment on the steady clock, which no step moves.
  using Moment = UnixTime::duration;

  explicit TokenClock(UnixTime started) : started_(started) {}

  /// Before any other call, and whenever time has passed.
  void observe(Instant now, UnixTime wall) {
    now_ = std::chrono::floor<Moment>(now.time_since_epoch());
    wall_ = wall;
    if (zero_) return;
    zero_ = wall - now_;
    start_ = moment_of(std::min(started_, wall));
  }

  /// For the time of issue of an authentic token.
  void compare_with(UnixTime issued) {
    // The two clocks are not read at quite the same time.
    constexpr std::chrono::milliseconds least_step{100};
    if (abs(wall_ - date()) >= least_step && abs(issued - wall_) < abs(issued - date())) zero_ = wall_ - now_;
  }

  UnixTime date() const { return zero_.value() + now_; }
  Moment moment_of(UnixTime date) const { return date - zero_.value(); }
  Moment start() const { return start_; }

 private:
  UnixTime started_;
  Moment start_{};
  Moment now_{};
  UnixTime wall_;
  /// The date at which the steady clock read zero.
  std::optional<UnixTime> zero_;
};

}  // namespace shardless::protocol
