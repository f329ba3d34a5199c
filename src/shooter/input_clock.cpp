#include "shooter/input_clock.hpp"

namespace shardless::shooter {

void InputClock::advance(Instant now, double tick_hz, const std::optional<InputTiming>& timing) {
  tick_hz_ = tick_hz * (timing ? timing->speed : 1);
  phase_ += in_seconds(now - std::exchange(now_, now)) * tick_hz_;
  if (!timing || timing->jump == 0 || timing->newest <= last_jump_) return;
  const double jump = std::clamp<double>(timing->jump, -double{input_window}, input_window);
  phase_ += jump;
  last_jump_ = tick_ + static_cast<std::uint64_t>(std::max(phase_, 0.0));
}

void InputClock::add(Bytes controls) {
  ++tick_;
  --phase_;
  unsettled_.push_back(std::move(controls));
  if (unsettled_.size() > input_window) unsettled_.pop_front();
}

void InputClock::drop_overdue() { phase_ = std::min(phase_, 1.0); }

Bytes InputClock::packet_after(std::uint64_t settled) {
  // The last is always sent, so that the server can tell how late it is.
  while (unsettled_.size() > 1 && tick_ - unsettled_.size() < settled) unsettled_.pop_front();
  ByteWriter out;
  out.number<std::uint64_t>(tick_ + 1 - unsettled_.size());
  out.count(unsettled_.size());
  for (const Bytes& controls : unsettled_) out.raw(controls.data(), controls.size());
  return out.take();
}

}  // namespace shardless::shooter
