#pragma once

#include "core/clock.hpp"

#include <shardless/shooter/inputs.hpp>

#include <deque>

namespace shardless::shooter {

/// Says when a client's next tick is due, and keeps the inputs that it must repeat.
class InputClock {
 public:
  /// `tick` has been made already.
  InputClock(std::uint64_t tick, Instant now) : tick_(tick), last_jump_(tick), now_(now) {}

  /// `tick_hz` is the rate at which the server runs at present.
  void advance(Instant now, double tick_hz, const std::optional<InputTiming>& timing);
  /// It waits for a server that has been silent for too long.
  bool is_due(std::uint64_t heard) const { return phase_ >= 1 && tick_ < heard + input_window; }
  bool is_far_behind() const { return phase_ > input_window; }
  /// For the next tick.
  void add(Bytes controls);
  /// Call it once no more are due.
  void drop_overdue();

  /// The encoded `TimedInputs` with all inputs after that tick.
  Bytes packet_after(std::uint64_t settled);

  /// How much of the time to the next tick has passed.
  double phase() const { return std::clamp(phase_, 0.0, 1.0); }
  double tick_hz() const { return tick_hz_; }

 private:
  std::uint64_t tick_;
  /// The server's word on inputs up to this tick is out of date.
  std::uint64_t last_jump_;
  Instant now_;
  /// Negative while it waits. It starts halfway, so that frames at the tick rate make one tick each.
  double phase_ = 0.5;
  double tick_hz_ = 0;
  std::deque<Bytes> unsettled_;
};

}  // namespace shardless::shooter
