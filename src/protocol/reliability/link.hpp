#pragma once

#include "base/system/prefetch.hpp"
#include "protocol/reliability/ack_tracker.hpp"
#include "protocol/reliability/reliable_stream.hpp"
#include "protocol/reliability/send_rate.hpp"
#include "protocol/reliability/unreliable_channel.hpp"

namespace shardless::protocol {

enum class LinkChannel : std::uint8_t { reliable, unreliable };

struct LinkOptions {
  /// Before compression, in both directions.
  std::size_t max_message = std::size_t{64} << 10U;
  /// Reliable bytes that are not acknowledged yet. A message that would pass it ends the link.
  std::size_t max_send_queue = std::size_t{1} << 20U;
  /// A message that would pass it is dropped.
  std::size_t max_unreliable_queue = std::size_t{128} << 10U;
  RateOptions rate{};
  std::uint16_t version = wire_version;
  /// Concerns only what it sends.
  bool compresses = true;
  /// A packet that is at most so many bytes short of `max_payload` is filled up, for a carrier that sends
  /// packets of one size faster.
  std::uint8_t max_padding = 0;

  /// Throws `InputError` if they contradict each other.
  void check() const;
};

struct LinkStatistics {
  /// Without the time that the peer held its answer. Zero until it has been measured.
  Duration round_trip{};
  /// The round trip's mean deviation.
  Duration jitter{};
  /// The share of recent packets that was lost or declined.
  double loss = 0;
  /// Payload bytes a second that may be sent.
  double send_rate = 0;
  std::uint64_t packets_sent = 0;
  std::uint64_t packets_received = 0;
  std::uint64_t packets_lost = 0;
  /// Whole payloads, with their headers.
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  /// How much of `bytes_sent` was for messages, with repeats.
  std::uint64_t message_bytes_sent = 0;
  /// Unreliable messages that found the queue full, or went stale in it.
  std::uint64_t messages_dropped = 0;
  /// What counts against `max_send_queue`.
  std::size_t send_queue = 0;
};

/// Writes a state section into `room` and returns its size, or 0 if it has none, or none that fits. `packet`
/// is the number under which the peer gets that section and its outcome is reported.
using StateWriter = detail::FunctionRef<std::size_t(std::uint64_t packet, std::span<std::byte> room)>;
/// A packet that is given up may have arrived all the same.
using OnOutcome = detail::FunctionRef<void(std::uint64_t packet, bool is_acknowledged)>;

inline constexpr auto no_state = [](std::uint64_t /*packet*/, std::span<std::byte> /*room*/) {
  return std::size_t{0};
};
inline constexpr auto ignore_outcome = [](std::uint64_t /*packet*/, bool /*is_acknowledged*/) {};

/// How often a carrier that cannot wait sends the close packet.
inline constexpr int close_packet_copies = 3;

/// One side of a connection, above whatever carries its payloads: acknowledgements, two channels of messages,
/// state sections and the send rate. The carrier may lose, double and reorder payloads, but must not change
/// them, or deliver one after thousands of later ones.
///
/// Each tick, call `update` and then `write` until it returns 0.
class Link {
 public:
  /// Its calls may send and close. If one throws `InputError`, the link ends with that as its reason.
  class Handler {
   public:
    /// The peer speaks our version. It comes before all else.
    virtual void on_open() = 0;
    virtual void on_message(LinkChannel channel, ByteView message) = 0;
    /// Sections come in any order, and none twice. Returning false declines one: the peer learns that it was
    /// lost.
    virtual bool on_state(std::uint64_t packet, ByteView section) = 0;

   protected:
    ~Handler() = default;
  };

  Link(const LinkOptions& options, Instant now);

  /// Returns whether the message was queued: not if the link has ended or the queue is full. Throws
  /// `UsageError` for one over `max_message`.
  bool send(LinkChannel channel, ByteView message);
  bool send(LinkChannel channel, const MessageFrame& frame);

  void receive(ByteView payload, Instant now, Handler& handler);
  /// Reports the outcome of packets with a state section: once for each, in the order of their numbers, for
  /// as long as the link lasts.
  void update(Instant now, OnOutcome on_outcome);
  /// About how many bytes of state sections `write` takes now.
  std::size_t allowance() const;
  /// Writes the next packet and returns its size, or 0 if there is nothing to send or the rate is used up.
  std::size_t write(std::span<std::byte, max_payload> packet, Instant now, StateWriter state);

  /// Takes no more messages, and hands nothing more over. Further packets bring the peer the reliable
  /// messages that are queued, if they can soon, and then the reason.
  void close(std::string reason);
  /// The carrier is gone, so nothing more can be sent. An earlier close status stands.
  void abandon(const CloseStatus& close_status);
  /// Writes the reason for a carrier that cannot wait. The link must have ended.
  std::size_t write_close(std::span<std::byte, max_payload> packet) const;

  bool is_open() const { return has_heard_peer_ && !has_ended(); }
  /// Whether it has a close status.
  bool has_ended() const { return phase_ != Phase::running; }
  const std::optional<CloseStatus>& close_status() const { return close_status_; }
  /// It has ended and has nothing more to send.
  bool is_finished() const { return phase_ == Phase::finished; }
  /// Inline, so that a caller pays only for the fields that it reads.
  LinkStatistics statistics() const {
    LinkStatistics statistics = counts_;
    statistics.round_trip = in_flight_.round_trip();
    statistics.jitter = in_flight_.jitter();
    statistics.send_rate = rate_.rate();
    statistics.send_queue = reliable_out_.queued();
    return statistics;
  }

  /// It sets the flag when it ends, so that an owner of many links need not ask each.
  void flag_end_in(bool& flag) { end_flag_ = &flag; }
  /// Brings into the CPU's cache what steady traffic needs, but for the packets in flight.
  void prefetch() const {
    prefetch_memory(this, reinterpret_cast<const std::byte*>(&reliable_in_) -
                              reinterpret_cast<const std::byte*>(this) - InFlightPackets::inline_bytes);
  }
  InFlightPackets::Places busy_places() const { return in_flight_.busy_places(); }

 private:
  enum class Phase : std::uint8_t { running, draining, closing, finished };
  /// Who goes first in a packet. It passes on while messages are backed up, so that none starves.
  enum class Turn : std::uint8_t { reliable, unreliable, state };

  void check_size(std::size_t message_size) const;
  void read_packet(ByteView payload, Instant now, Handler& handler);
  bool check_version(const LinkHeader& header, Handler& handler);
  void read_acknowledgement(const Acknowledgement& acknowledgement, Instant now);
  void settle(std::uint64_t number, const SentPacket& packet, OnOutcome on_outcome);
  void advance_phase();
  void tidy();
  bool may_send_content() const;
  void write_content(SpanWriter& out, LinkHeader& header, SentPacket& record, StateWriter state);
  void pad(SpanWriter& out, LinkHeader& header, AckTracker::Bits& bits) const;
  void fail(CloseCause cause, std::string reason);
  void enter(Phase phase);

  LinkOptions options_;
  Phase phase_ = Phase::running;
  Turn turn_ = Turn::reliable;
  bool has_heard_peer_ = false;
  bool peer_has_heard_us_ = false;
  bool owes_ack_ = false;
  Instant now_;
  Instant phase_started_;
  /// When the version probe, or the close packet, is repeated.
  Instant next_repeat_;
  Instant next_tidy_;
  LinkStatistics counts_;
  SendRate rate_;
  AckTracker acks_;
  ReliableSender reliable_out_;
  UnreliableSender unreliable_out_;
  InFlightPackets in_flight_;
  ReliableReceiver reliable_in_;
  UnreliableReceiver unreliable_in_;
  std::optional<CloseStatus> close_status_;
  bool* end_flag_ = nullptr;
};

}  // namespace shardless::protocol
