#pragma once

#include "base/system/clock.hpp"

#include <shardless/client/client.hpp>
#include <shardless/detail/base/function_ref.hpp>
#include <shardless/replicate/timed_inputs.hpp>

#include <deque>

namespace shardless::client_side {

/// With room for jitter.
double round_trip_ticks(const Client& client);

/// Of an encoded input.
Bytes encoded_controls(std::span<const std::byte> input, float lag);

/// Says when a client's next tick is due, and keeps the inputs that it must repeat.
class InputClock {
 public:
  using Timing = std::optional<shooter::InputTiming>;

  /// It starts far enough ahead of the server for its first input to be in time.
  InputClock(const Client& client, Instant now);

  /// The same for one that has lost track of the server's time. It goes on repeating the inputs that are not
  /// settled, and makes the ticks that it skips with `idle`, which is an encoded input.
  void restart(const Client& client, Instant now, std::span<const std::byte> idle);

  void advance(Instant now, const Client& client, const Timing& timing);
  bool is_far_behind() const { return phase_ > shooter::input_window; }
  /// Calls `make_tick()`, which must `add`, for each that is due. If any was, it returns the encoded
  /// `TimedInputs` to send.
  std::optional<Bytes> make_due_ticks(const Client& client, const Timing& timing,
                                      detail::FunctionRef<void()> make_tick);
  /// For the `Controls` of the next tick.
  float next_lag(const Client& client) const;
  void add(Bytes controls);

  /// The last that has been made.
  std::uint64_t tick() const { return tick_; }
  /// How much of the time to the next tick has passed.
  double phase() const { return std::clamp(phase_, 0.0, 1.0); }
  double tick_hz() const { return tick_hz_; }

 private:
  Bytes packet_after(std::uint64_t settled);

  std::uint64_t tick_ = 0;
  /// The server's report on inputs up to this tick is out of date.
  std::uint64_t last_jump_ = 0;
  Instant now_;
  /// Negative while it waits. It starts halfway, so that frames at the tick rate make one tick each.
  double phase_ = 0.5;
  double tick_hz_ = 0;
  std::deque<Bytes> unsettled_;
};

}  // namespace shardless::client_side
