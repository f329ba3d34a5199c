#include "protocol/reliability/in_flight_packets.hpp"

#include <shardless/core/error.hpp>

#include <utility>

namespace shardless::protocol {
namespace {

/// A peer answers with its next tick.
constexpr Duration max_ack_delay = std::chrono::milliseconds{50};
constexpr Duration longest_probe_interval = std::chrono::milliseconds{250};

}  // namespace

void InFlightPackets::add(const SentPacket& packet) {
  if (size_ == ring_.size()) resize_ring(2 * size_);
  at(first_ + size_++) = packet;
  if (!packet.is_ack_eliciting) return;
  if (eliciting_end_ <= seen_end_) waiting_since_ = packet.sent;
  eliciting_end_ = next_number();
  last_eliciting_ = packet.sent;
}

void InFlightPackets::resize_ring(std::size_t capacity) {
  Ring ring(capacity);
  for (std::uint64_t number = first_; number < next_number(); ++number)
    ring[number & (capacity - 1)] = at(number);
  ring_.swap(ring);
}

void InFlightPackets::trim() {
  const std::size_t enough = std::max(smallest_ring, std::bit_ceil(size_ + (size_ / 2)));
  if (enough < ring_.size()) resize_ring(enough);
}

std::optional<Duration> InFlightPackets::read(const Acknowledgement& acknowledgement, Instant now,
                                              detail::FunctionRef<void(const SentPacket&)> on_acknowledged) {
  const auto behind = static_cast<std::uint16_t>(next_number() - 1 - acknowledgement.newest);
  if (behind >= next_number()) throw InputError("an acknowledgement names a packet that was never sent");
  const std::uint64_t end = next_number() - behind;
  const std::uint64_t open = end > first_ ? end - first_ : 0;
  for (std::uint64_t age = 0; age < std::min(open, 8 * acknowledgement.bits.size()); ++age) {
    SentPacket& packet = at(end - 1 - age);
    if (packet.is_acknowledged || (acknowledgement.bits[age / 8] >> (age % 8) & std::byte{1}) == std::byte{})
      continue;
    packet.is_acknowledged = true;
    on_acknowledged(packet);
  }
  if (end <= seen_end_) return std::nullopt;
  seen_end_ = end;
  waiting_since_ = now;
  if (open == 0 || acknowledgement.delay_ms == Acknowledgement::unknown_delay) return std::nullopt;
  const Duration held = std::chrono::milliseconds{acknowledgement.delay_ms};
  measure(std::max(now - at(end - 1).sent - held, Duration{}));
  return latest_round_trip_;
}

/// With the gains of RFC 6298.
void InFlightPackets::measure(Duration sample) {
  latest_round_trip_ = sample;
  if (!std::exchange(is_measured_, true)) round_trip_ = sample;
  jitter_ += (std::chrono::abs(sample - round_trip_) - jitter_) / 4;
  round_trip_ += (sample - round_trip_) / 8;
}

void InFlightPackets::note_late_arrival(std::uint64_t number) {
  for (std::uint64_t end = next_number(); end > first_ && at(end - 1).acked_up_to > number; --end)
    at(end - 1).acked_up_to = number;
}

Duration InFlightPackets::loss_timeout() const {
  const Duration round_trip = std::max(round_trip_, latest_round_trip_);
  return round_trip + std::max(4 * jitter_, round_trip / 8) + max_ack_delay;
}

void InFlightPackets::settle(Instant now,
                             detail::FunctionRef<void(std::uint64_t, const SentPacket&)> on_settled) {
  while (size_ > 0) {
    const SentPacket packet = at(first_);
    const bool is_passed = first_ < seen_end_;
    const bool is_known = packet.is_acknowledged || (is_passed && !packet.is_ack_eliciting);
    if (!is_known && size_ <= 2 * max_packets &&
        now - packet.sent <= (is_passed ? std::min(loss_timeout(), max_wait) : max_wait))
      return;
    --size_;
    on_settled(first_++, packet);
  }
}

bool InFlightPackets::needs_probe(Instant now) const {
  return eliciting_end_ > seen_end_ &&
         now - last_eliciting_ > std::min(loss_timeout(), longest_probe_interval);
}

bool InFlightPackets::is_stalled(Instant now) const {
  return eliciting_end_ > seen_end_ && now - waiting_since_ > 2 * loss_timeout() + longest_probe_interval;
}

}  // namespace shardless::protocol
