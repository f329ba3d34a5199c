#pragma once

#include "base/system/time.hpp"
#include "protocol/reliability/link_header.hpp"
#include "protocol/reliability/ranges.hpp"

#include <shardless/detail/base/function_ref.hpp>

#include <absl/container/inlined_vector.h>

namespace shardless::protocol {

struct SentPacket {
  Range segment() const { return {segment_begin, segment_begin + segment_size}; }

  Instant sent;
  /// Its acknowledgement told all about the peer's packets below this number.
  std::uint64_t acked_up_to = 0;
  std::uint64_t segment_begin = 0;
  std::uint16_t segment_size = 0;
  std::uint16_t size = 0;
  bool has_state = false;
  bool is_ack_eliciting = false;
  bool is_acknowledged = false;
};

/// The packets that were sent and are neither acknowledged nor lost yet, and the round trip that their
/// acknowledgements show.
///
/// A packet is lost only once a later one is known to have come, so acknowledgements that are merely late are
/// never taken for loss. If nothing is heard, a probe supplies that later packet.
class InFlightPackets {
 public:
  /// Past this only probes and acknowledgements are sent. One acknowledgement must cover them all.
  static constexpr std::size_t max_packets = 1000;
  /// After this, a packet is given up without evidence.
  static constexpr Duration max_wait = std::chrono::seconds{10};

  static constexpr std::size_t smallest_ring = 8;
  /// The object ends with room for that many packets.
  static constexpr std::size_t inline_bytes = smallest_ring * sizeof(SentPacket);

  /// For prefetching only, as they may have moved since.
  using Places = std::array<const void*, 4>;

  std::uint64_t next_number() const { return first_ + size_; }
  std::size_t size() const { return size_; }
  /// How many packets were sent after the newest that the peer is known to have seen.
  std::uint64_t unanswered() const { return next_number() - seen_end_; }

  void add(const SentPacket& packet);
  /// Returns the round trip, if it shows one. Throws `InputError` if it names a packet that was never sent.
  std::optional<Duration> read(const Acknowledgement& acknowledgement, Instant now,
                               detail::FunctionRef<void(const SentPacket&)> on_acknowledged);
  /// The peer's packet of this number came late, so the packets sent meanwhile did not tell of it.
  void note_late_arrival(std::uint64_t number);
  /// Hands over the oldest packets, as far as they are acknowledged or lost.
  void settle(Instant now, detail::FunctionRef<void(std::uint64_t number, const SentPacket&)> on_settled);

  bool needs_probe(Instant now) const;
  /// Whether an answer is long overdue.
  bool is_stalled(Instant now) const;
  void trim();
  /// Where the oldest packets are and the next will be, two packets at each place.
  Places busy_places() const {
    return {&at(first_), &at(first_ + 2), &at(next_number()), &at(next_number() + 2)};
  }

  /// Smoothed, and zero until it has been measured.
  Duration round_trip() const { return round_trip_; }
  Duration jitter() const { return jitter_; }

 private:
  using Ring = absl::InlinedVector<SentPacket, smallest_ring>;

  SentPacket& at(std::uint64_t number) { return ring_[number & (ring_.size() - 1)]; }
  const SentPacket& at(std::uint64_t number) const { return ring_[number & (ring_.size() - 1)]; }
  void resize_ring(std::size_t capacity);
  void measure(Duration sample);
  Duration loss_timeout() const;

  std::uint64_t first_ = 0;
  std::size_t size_ = 0;
  /// One past the newest packet that the peer has seen, and past the newest that is ack-eliciting.
  std::uint64_t seen_end_ = 0;
  std::uint64_t eliciting_end_ = 0;
  Instant last_eliciting_;
  Instant waiting_since_;
  bool is_measured_ = false;
  Duration round_trip_{};
  Duration latest_round_trip_{};
  Duration jitter_{};
  Ring ring_ = Ring(smallest_ring);
};

}  // namespace shardless::protocol
