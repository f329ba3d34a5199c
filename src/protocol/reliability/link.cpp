#include "protocol/reliability/link.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <utility>

namespace shardless::protocol {
namespace {

constexpr Duration repeat_interval = std::chrono::milliseconds{100};
constexpr Duration tidy_interval = std::chrono::seconds{1};
constexpr Duration version_timeout = std::chrono::seconds{15};
constexpr Duration drain_timeout = std::chrono::seconds{2};
constexpr Duration close_timeout = std::chrono::seconds{1};
/// Further on, 16 bits would no longer tell the peer a packet's number.
constexpr std::uint64_t max_unanswered_packets = 30'000;

}  // namespace

void LinkOptions::check() const {
  constexpr std::size_t largest_message = std::size_t{1} << 30U;
  if (max_message > largest_message)
    throw InputError(fmt::format("max_message is {}; it can be at most {}", max_message, largest_message));
  if (max_send_queue < max_message + MessageFrame::max_head) {
    throw InputError(
        fmt::format("max_send_queue is {}; it must be at least {} more than max_message, which is {}",
                    max_send_queue, MessageFrame::max_head, max_message));
  }
  if (!(rate.min > 0 && rate.min <= rate.initial && rate.initial <= rate.max && rate.max <= 1e12)) {
    throw InputError(
        fmt::format("the send rates must be 0 < min <= initial <= max <= 1e12, but are {}, {} and {}",
                    rate.min, rate.initial, rate.max));
  }
}

Link::Link(const LinkOptions& options, Instant now)
    : options_(options),
      now_(now),
      phase_started_(now),
      next_repeat_(now),
      next_tidy_(now),
      rate_(options.rate, now) {
  options.check();
}

void Link::check_size(std::size_t message_size) const {
  if (message_size <= options_.max_message) return;
  throw UsageError(
      fmt::format("cannot send a message of {} bytes: max_message is {}; split it or raise the setting",
                  message_size, options_.max_message));
}

bool Link::send(LinkChannel channel, ByteView message) {
  check_size(message.size());
  return send(channel, MessageFrame{message, options_.compresses});
}

bool Link::send(LinkChannel channel, const MessageFrame& frame) {
  check_size(frame.message().size());
  if (frame.is_compressed() && !options_.compresses) return send(channel, frame.message());
  if (has_ended()) return false;
  if (channel == LinkChannel::unreliable) {
    if (unreliable_out_.queued() + frame.size() > options_.max_unreliable_queue) {
      ++counts_.messages_dropped;
      return false;
    }
    unreliable_out_.push(frame);
    return true;
  }
  if (reliable_out_.queued() + frame.size() > options_.max_send_queue) {
    fail(CloseCause::overflow,
         fmt::format("reliable messages are sent faster than they are taken, and have reached "
                     "max_send_queue, which is {} bytes",
                     options_.max_send_queue));
    return false;
  }
  reliable_out_.push(frame);
  return true;
}

void Link::receive(ByteView payload, Instant now, Handler& handler) {
  now_ = now;
  if (is_close_packet(payload)) {
    if (!close_status_) close_status_ = read_close_packet(payload);
    return enter(Phase::finished);
  }
  if (phase_ > Phase::draining) return;
  try {
    read_packet(payload, now, handler);
  } catch (const InputError& error) {
    fail(CloseCause::violation, error.what());
  }
}

void Link::read_packet(ByteView payload, Instant now, Handler& handler) {
  ByteReader in{payload};
  const LinkHeader header = LinkHeader::read(in, options_.version);
  if (!check_version(header, handler)) return;
  const auto number = acks_.admit(header.number, now);
  if (!number) return;
  ++counts_.packets_received;
  counts_.bytes_received += payload.size();
  if (*number + 1 != acks_.end()) in_flight_.note_late_arrival(*number);
  if (!header.acknowledgement.bits.empty()) read_acknowledgement(header.acknowledgement, now);
  owes_ack_ = owes_ack_ || header.is_probe || in.remaining() != 0;

  // No rate limit covers what would be unpacked from here on, and a small packet can hold megabytes.
  if (has_ended()) return acks_.accept(*number);

  const auto deliver_on = [&](LinkChannel channel) {
    return [this, &handler, channel](ByteView message) {
      if (!has_ended()) handler.on_message(channel, message);
    };
  };
  const bool is_kept = !header.has_reliable ||
                       reliable_in_.read_segment(in, options_.max_message, deliver_on(LinkChannel::reliable));
  if (header.has_unreliable)
    unreliable_in_.read_items(in, options_.max_message, deliver_on(LinkChannel::unreliable));
  if (is_kept && (in.remaining() == 0 || has_ended() || handler.on_state(*number, in.raw(in.remaining()))))
    acks_.accept(*number);
}

bool Link::check_version(const LinkHeader& header, Handler& handler) {
  if (header.version.value_or(options_.version) != options_.version) {
    fail(CloseCause::wrong_version,
         fmt::format("version {} of the wire format was offered to a side that speaks version {}",
                     *header.version, options_.version));
    return false;
  }
  if (has_heard_peer_) return true;
  if (!header.version) throw InputError("the first packet states no version");
  has_heard_peer_ = true;
  if (!close_status_) handler.on_open();
  return true;
}

void Link::read_acknowledgement(const Acknowledgement& acknowledgement, Instant now) {
  const auto round_trip = in_flight_.read(acknowledgement, now, [&](const SentPacket& packet) {
    acks_.confirm(packet.acked_up_to);
    if (packet.segment_size != 0) reliable_out_.on_acknowledged(packet.segment());
  });
  peer_has_heard_us_ = true;
  if (round_trip) rate_.on_round_trip(*round_trip, now);
}

void Link::update(Instant now, OnOutcome on_outcome) {
  now_ = now;
  in_flight_.settle(
      now, [&](std::uint64_t number, const SentPacket& packet) { settle(number, packet, on_outcome); });
  rate_.refill(now, in_flight_.is_stalled(now));
  advance_phase();
  if (now >= next_tidy_) tidy();
}

void Link::settle(std::uint64_t number, const SentPacket& packet, OnOutcome on_outcome) {
  // The peer need not answer the others, so its silence says nothing of them.
  if (!packet.is_ack_eliciting) return;
  constexpr double loss_memory = 64;
  counts_.loss += ((packet.is_acknowledged ? 0 : 1) - counts_.loss) / loss_memory;
  rate_.on_settled(packet, now_);
  if (!packet.is_acknowledged) {
    ++counts_.packets_lost;
    if (packet.segment_size != 0) reliable_out_.on_lost(packet.segment());
  }
  if (packet.has_state) on_outcome(number, packet.is_acknowledged);
}

void Link::advance_phase() {
  const Duration elapsed = now_ - phase_started_;
  if (phase_ == Phase::running && !has_heard_peer_ && elapsed > version_timeout) {
    fail(CloseCause::timed_out,
         fmt::format("no version was stated within {} s", in_seconds(version_timeout)));
  } else if (phase_ == Phase::draining && (reliable_out_.queued() == 0 || elapsed > drain_timeout)) {
    enter(Phase::closing);
  } else if (phase_ == Phase::closing && elapsed > close_timeout) {
    enter(Phase::finished);
  }
}

void Link::tidy() {
  next_tidy_ = now_ + tidy_interval;
  counts_.messages_dropped += unreliable_out_.drop_stale();
  in_flight_.trim();
  reliable_out_.trim();
  reliable_in_.trim();
  unreliable_out_.trim();
  unreliable_in_.trim();
}

bool Link::may_send_content() const {
  return rate_.budget() > 0 && in_flight_.size() < InFlightPackets::max_packets;
}

std::size_t Link::allowance() const {
  if (has_ended() || !may_send_content()) return 0;
  const double budget = std::min(
      rate_.budget(), static_cast<double>((InFlightPackets::max_packets - in_flight_.size()) * max_payload));
  const auto messages = static_cast<double>(reliable_out_.waiting() + unreliable_out_.queued());
  // Every third packet is the state's, however many messages wait.
  return static_cast<std::size_t>(std::max(budget - messages, budget / 3));
}

std::size_t Link::write(std::span<std::byte, max_payload> packet, Instant now, StateWriter state) {
  if (phase_ <= Phase::draining && in_flight_.unanswered() >= max_unanswered_packets)
    fail(CloseCause::timed_out, fmt::format("{} packets in a row went unanswered", max_unanswered_packets));
  if (phase_ > Phase::draining) {
    if (phase_ == Phase::finished || now < next_repeat_) return 0;
    next_repeat_ = now + repeat_interval;
    return write_close(packet);
  }

  AckTracker::Bits bits;
  LinkHeader header{.version = peer_has_heard_us_ ? std::nullopt : std::optional{options_.version},
                    .is_probe = peer_has_heard_us_ ? in_flight_.needs_probe(now) : now >= next_repeat_,
                    .number = static_cast<std::uint16_t>(in_flight_.next_number()),
                    .acknowledgement = acks_.acknowledgement(now, bits)};
  SpanWriter out{packet};
  const std::size_t header_size = out.skip(header.size()).size();
  SentPacket record{.sent = now, .acked_up_to = acks_.end()};
  if (may_send_content()) write_content(out, header, record, state);
  record.is_ack_eliciting = header.is_probe || out.size() > header_size;
  if (!record.is_ack_eliciting && !owes_ack_) return 0;

  if (out.room() != 0 && out.room() <= options_.max_padding) pad(out, header, bits);
  SpanWriter head{packet};
  header.write(head);
  record.size = static_cast<std::uint16_t>(out.size());
  in_flight_.add(record);
  rate_.spend(out.size());
  owes_ack_ = false;
  if (record.is_ack_eliciting) next_repeat_ = now + repeat_interval;
  ++counts_.packets_sent;
  counts_.bytes_sent += out.size();
  return out.size();
}

void Link::write_content(SpanWriter& out, LinkHeader& header, SentPacket& record, StateWriter state) {
  const auto write_state = [&] {
    if (has_ended() || out.room() == 0) return false;
    record.has_state = !out.skip(state(in_flight_.next_number(), out.rest())).empty();
    return record.has_state;
  };
  const Turn turn = std::exchange(turn_, Turn::reliable);
  if (turn == Turn::state && write_state()) return;

  const std::size_t before = out.size();
  const bool unreliable_first = turn == Turn::unreliable && unreliable_out_.next_fits(out.room());
  header.has_reliable = !unreliable_first && reliable_out_.waiting() != 0;
  if (header.has_reliable) {
    const Range segment = reliable_out_.write_segment(out);
    record.segment_begin = segment.begin;
    record.segment_size = static_cast<std::uint16_t>(segment.end - segment.begin);
  }
  header.has_unreliable = unreliable_out_.next_fits(out.room());
  if (header.has_unreliable) unreliable_out_.write_items(out);
  counts_.message_bytes_sent += out.size() - before;
  if (turn != Turn::state) write_state();

  if (turn == Turn::state || (reliable_out_.waiting() == 0 && unreliable_out_.queued() == 0)) return;
  turn_ = turn == Turn::reliable && unreliable_out_.queued() != 0 ? Turn::unreliable : Turn::state;
}

/// The padding is an acknowledgement that reaches further back than it must.
void Link::pad(SpanWriter& out, LinkHeader& header, AckTracker::Bits& bits) const {
  ByteView& acknowledged = header.acknowledgement.bits;
  const std::size_t bytes = acknowledged.size() + out.room() - (header.has_length_byte() ? 0 : 1);
  if (acknowledged.empty() || bytes > bits.size()) return;
  const ByteView content = out.bytes().subspan(header.size());
  const std::span<std::byte> padding = out.skip(out.room());
  std::memmove(padding.data() + padding.size() - content.size(), content.data(), content.size());
  acknowledged = acks_.newest_bits(bytes, bits);
  header.is_padded = true;
}

void Link::close(std::string reason) {
  if (close_status_) return;
  close_status_ = CloseStatus{CloseCause::closed, false, std::move(reason)};
  enter(Phase::draining);
}

void Link::abandon(const CloseStatus& close_status) {
  if (!close_status_) close_status_ = close_status;
  enter(Phase::finished);
}

void Link::fail(CloseCause cause, std::string reason) {
  if (!close_status_) close_status_ = CloseStatus{cause, false, std::move(reason)};
  if (phase_ < Phase::closing) enter(Phase::closing);
}

void Link::enter(Phase phase) {
  phase_ = phase;
  if (end_flag_ != nullptr) *end_flag_ = true;
  phase_started_ = next_repeat_ = now_;
}

std::size_t Link::write_close(std::span<std::byte, max_payload> packet) const {
  SpanWriter out{packet};
  write_close_packet(close_status_.value(), out);
  return out.size();
}

}  // namespace shardless::protocol
