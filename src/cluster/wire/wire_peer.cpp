#include "cluster/wire/wire_peer.hpp"

#include <algorithm>
#include <utility>

namespace shardless::cluster {
namespace {

/// A small message waits for at most this much of a large one on another lane.
constexpr std::size_t largest_window = std::size_t{4} << 20U;
constexpr std::size_t largest_chunk = std::size_t{256} << 10U;
/// Subscriptions also limit the number of messages, so a chunk takes more of the window than its size.
constexpr std::size_t chunk_overhead = 1024;
/// The size of a message is only what its sender claims, so beyond this its buffer grows as the bytes come.
constexpr std::uint64_t max_reserved_chunks = 256;

constexpr std::chrono::milliseconds acknowledgement_delay{10};
/// Processes subscribe a few milliseconds apart, so the very first frames are often lost.
constexpr std::chrono::milliseconds first_probe_timeout{2};
constexpr std::chrono::milliseconds usual_probe_timeout{25};
constexpr std::chrono::milliseconds max_probe_timeout{500};

constexpr std::size_t chunk_cost(std::size_t payload) { return payload + chunk_overhead; }

}  // namespace

WireLimits::WireLimits(std::size_t max_payload, WorkerIndex workers)
    : window(std::clamp(receiver_bytes / (std::max(workers, 2U) - 1), 4 * chunk_overhead, largest_window)),
      chunk(std::min({largest_chunk, max_payload - WireFrame::header_size, window / 2 - chunk_overhead})) {
  if (max_payload < min_payload) {
    throw Error("NATS takes messages of " + std::to_string(max_payload) + " bytes, and a cluster needs " +
                std::to_string(min_payload) + "; raise the server's max_payload");
  }
}

void WirePeer::send(Lane lane, Bytes message) {
  queues_[lane].messages.push_back(std::make_shared<const Bytes>(std::move(message)));
}

std::vector<WirePeer::Arrival> WirePeer::receive(const WireFrame& frame, Instant now) {
  std::vector<Arrival> arrivals;
  if (frame.received > next_number()) return arrivals;
  take_acknowledgement(frame, now);
  if (frame.kind == WireFrame::Kind::report) return arrivals;

  seen_serial_ = std::max(seen_serial_, frame.serial);
  if (frame.kind == WireFrame::Kind::chunk) take_chunk(frame, now, arrivals);
  if (frame.kind == WireFrame::Kind::probe || !out_of_order_.empty()) owes_gaps_ = true;
  return arrivals;
}

std::optional<WireFrame> WirePeer::next_frame(Instant now) {
  if (owes_gaps_) return report_frame();
  if (!lost_.empty()) {
    ++resent_;
    return chunk_frame(lost_.extract(lost_.begin()).value());
  }
  if (cut_chunk()) {
    if (sent_.size() == 1) {
      probe_timeout_ = heard_ ? usual_probe_timeout : first_probe_timeout;
      probe_at_ = now + probe_timeout_;
    }
    return chunk_frame(next_number() - 1);
  }
  if (now >= probe_at_) {
    probe_timeout_ = std::min<Duration>(2 * probe_timeout_, max_probe_timeout);
    probe_at_ = now + probe_timeout_;
    return begin_frame(WireFrame::Kind::probe, ++serial_);
  }
  if (now >= report_at_) return report_frame();
  return std::nullopt;
}

void WirePeer::take_acknowledgement(const WireFrame& frame, Instant now) {
  const bool advances = frame.received > acknowledged_;
  for (; acknowledged_ < frame.received; ++acknowledged_) {
    sent_cost_ -= chunk_cost(sent_.front().size);
    sent_.pop_front();
    lost_.erase(acknowledged_);
  }
  for (const WireFrame::Gap& gap : frame.gaps) {
    const std::uint64_t end = std::min(gap.end, next_number());
    for (std::uint64_t number = std::max(gap.first, acknowledged_); number < end; ++number) {
      if (sent_[number - acknowledged_].serial < frame.serial) lost_.insert(number);
    }
  }

  if (sent_.empty()) {
    probe_at_ = Instant::max();
  } else if (advances || !lost_.empty()) {
    probe_timeout_ = usual_probe_timeout;
    probe_at_ = now + probe_timeout_;
  } else if (!heard_) {
    // The peer has subscribed, perhaps only just now.
    probe_timeout_ = first_probe_timeout;
    probe_at_ = now;
  }
  heard_ = true;
}

bool WirePeer::cut_chunk() {
  if (queues_.empty()) return false;
  auto turn = queues_.upper_bound(last_lane_);
  if (turn == queues_.end()) turn = queues_.begin();
  auto& [lane, queue] = *turn;
  const std::size_t rest = queue.messages.front()->size() - queue.offset;
  const std::size_t size = std::min(rest, limits_.chunk);
  if (sent_cost_ + chunk_cost(size) > limits_.window) return false;

  sent_.push_back({.message = queue.messages.front(), .offset = queue.offset, .size = size, .lane = lane});
  sent_cost_ += chunk_cost(size);
  last_lane_ = lane;
  queue.offset += size;
  if (size == rest) {
    queue.messages.pop_front();
    queue.offset = 0;
    if (queue.messages.empty()) queues_.erase(turn);
  }
  return true;
}

WireFrame WirePeer::chunk_frame(std::uint64_t number) {
  Sent& sent = sent_[number - acknowledged_];
  sent.serial = ++serial_;
  WireFrame frame = begin_frame(WireFrame::Kind::chunk, sent.serial);
  frame.number = number;
  frame.lane = sent.lane;
  frame.remaining = sent.message->size() - sent.offset - sent.size;
  frame.payload = std::span{*sent.message}.subspan(sent.offset, sent.size);
  return frame;
}

WireFrame WirePeer::begin_frame(WireFrame::Kind kind, std::uint64_t serial) {
  unacknowledged_cost_ = 0;
  report_at_ = Instant::max();
  return {.kind = kind, .from = self_, .received = received_, .serial = serial};
}

void WirePeer::take_chunk(const WireFrame& frame, Instant now, std::vector<Arrival>& arrivals) {
  if (frame.number < received_) return;
  if (frame.number > received_) {
    const std::size_t cost = chunk_cost(frame.payload.size());
    if (frame.number - received_ >= limits_.window / chunk_overhead ||
        out_of_order_cost_ + cost > limits_.window || out_of_order_.contains(frame.number)) {
      return;
    }
    out_of_order_[frame.number] = {frame.lane, frame.remaining, {frame.payload.begin(), frame.payload.end()}};
    out_of_order_cost_ += cost;
    return;
  }

  assemble(frame.lane, frame.remaining, frame.payload, arrivals);
  while (!out_of_order_.empty() && out_of_order_.begin()->first == received_) {
    const OutOfOrderChunk& next = out_of_order_.begin()->second;
    out_of_order_cost_ -= chunk_cost(next.payload.size());
    assemble(next.lane, next.remaining, next.payload, arrivals);
    out_of_order_.erase(out_of_order_.begin());
  }
  report_at_ =
      std::min(report_at_, unacknowledged_cost_ >= limits_.window / 4 ? now : now + acknowledgement_delay);
}

void WirePeer::assemble(Lane lane, std::uint64_t remaining, std::span<const std::byte> payload,
                        std::vector<Arrival>& arrivals) {
  ++received_;
  unacknowledged_cost_ += chunk_cost(payload.size());
  Bytes& message = partial_[lane];
  if (message.empty())
    message.reserve(payload.size() + std::min(remaining, max_reserved_chunks * payload.size()));
  message.insert(message.end(), payload.begin(), payload.end());
  if (remaining == 0) arrivals.push_back({lane, std::exchange(message, {})});
}

WireFrame WirePeer::report_frame() {
  owes_gaps_ = false;
  WireFrame frame = begin_frame(WireFrame::Kind::report, seen_serial_);
  // Gaps that do not fit are named once the first ones are filled.
  const std::size_t max_gaps = limits_.chunk / sizeof(WireFrame::Gap);
  std::uint64_t first = received_;
  for (const auto& [number, chunk] : out_of_order_) {
    if (number > first) frame.gaps.push_back({first, number});
    if (frame.gaps.size() == max_gaps) return frame;
    first = number + 1;
  }
  frame.gaps.push_back({first, std::numeric_limits<std::uint64_t>::max()});
  return frame;
}

}  // namespace shardless::cluster
