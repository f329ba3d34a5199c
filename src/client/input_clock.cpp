#include "client/input_clock.hpp"

namespace shardless::client_side {

using shooter::input_window;

double round_trip_ticks(const Client& client) {
  const ClientStatistics link = client.statistics();
  return (link.round_trip_ms + link.jitter_ms) / 1000 * client.tick_hz() * client.pace();
}

Bytes encoded_controls(std::span<const std::byte> input, float lag) {
  ByteWriter controls;
  controls.raw(input.data(), input.size());
  controls.number(lag);
  return controls.take();
}

InputClock::InputClock(const Client& client, Instant now) : now_(now) {
  constexpr double first_buffer = 2;
  const double lead = std::min(round_trip_ticks(client) + first_buffer, input_window - 1.0);
  last_jump_ = tick_ = client.tick() + static_cast<std::uint64_t>(lead);
}

void InputClock::restart(const Client& client, Instant now, std::span<const std::byte> idle) {
  InputClock fresh{client, now};
  if (!unsettled_.empty() && fresh.tick_ < tick_ + input_window) {
    while (tick_ < fresh.tick_) add(encoded_controls(idle, fresh.next_lag(client)));
    fresh.last_jump_ = fresh.tick_ = tick_;
    fresh.unsettled_ = std::move(unsettled_);
  }
  *this = std::move(fresh);
}

void InputClock::advance(Instant now, const Client& client, const Timing& timing) {
  tick_hz_ = client.tick_hz() * client.pace() * (timing ? timing->speed : 1);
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

float InputClock::next_lag(const Client& client) const {
  return static_cast<float>(std::max(static_cast<double>(tick_ + 1) - client.smooth_tick(), 0.0));
}

std::optional<Bytes> InputClock::make_due_ticks(const Client& client, const Timing& timing,
                                                detail::FunctionRef<void()> make_tick) {
  const std::uint64_t first = tick_;
  // It waits for a server that has been silent for too long.
  while (phase_ >= 1 && tick_ < client.tick() + input_window) make_tick();
  phase_ = std::min(phase_, 1.0);
  if (tick_ == first) return std::nullopt;
  // A body that has only just become the avatar still wants the inputs of the last ticks.
  constexpr std::uint64_t takeover_ticks = 8;
  return packet_after(timing ? timing->settled : client.tick() - std::min(client.tick(), takeover_ticks));
}

Bytes InputClock::packet_after(std::uint64_t settled) {
  // The last is always sent, so that the server can tell how late it is.
  while (unsettled_.size() > 1 && tick_ - unsettled_.size() < settled) unsettled_.pop_front();
  ByteWriter out;
  out.number<std::uint64_t>(tick_ + 1 - unsettled_.size());
  out.count(unsettled_.size());
  for (const Bytes& controls : unsettled_) out.raw(controls.data(), controls.size());
  return out.take();
}

}  // namespace shardless::client_side
