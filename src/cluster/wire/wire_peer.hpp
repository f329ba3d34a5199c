#pragma once

#include "cluster/wire/wire_frame.hpp"

#include <deque>
#include <map>
#include <set>

namespace shardless::cluster {

struct WireLimits {
  /// What all senders together may have under way to one process: half of what a server holds for it.
  static constexpr std::size_t receiver_bytes = std::size_t{32} << 20U;
  static constexpr std::size_t min_payload = 64;

  /// Throws `Error` if NATS takes less than `min_payload`.
  WireLimits(std::size_t max_payload, WorkerIndex workers);

  /// Of unacknowledged chunks to one peer.
  std::size_t window;
  /// Of a chunk's payload.
  std::size_t chunk;
};

/// Makes messages to and from one other process arrive once and in order. It does no input or output.
///
/// NATS keeps one publisher's order, so a chunk is lost if it is missing although a later frame has arrived.
/// Only such chunks are sent again. A time-out sends a probe of a few bytes, which is that later frame, so a
/// receiver that is merely slow gets nothing twice.
class WirePeer {
 public:
  struct Arrival {
    Lane lane;
    Bytes message;
  };

  WirePeer(WorkerIndex self, const WireLimits& limits) : self_(self), limits_(limits) {}

  void send(Lane lane, Bytes message);
  /// Returns the messages that the frame completes. It ignores one that no sound peer can have sent.
  std::vector<Arrival> receive(const WireFrame& frame, Instant now);

  /// Call it until it gives none, after `send` and `receive` and at `due`. The payload lasts until `receive`.
  std::optional<WireFrame> next_frame(Instant now);
  /// `Instant::max()` if all is acknowledged, both ways.
  Instant due() const { return std::min(probe_at_, report_at_); }

  /// How many chunks were sent again.
  std::uint64_t resent() const { return resent_; }

 private:
  struct Queue {
    std::deque<std::shared_ptr<const Bytes>> messages;
    /// Into the first.
    std::size_t offset = 0;
  };

  struct Sent {
    std::shared_ptr<const Bytes> message;
    std::size_t offset;
    std::size_t size;
    Lane lane;
    std::uint64_t serial = 0;
  };

  struct OutOfOrderChunk {
    Lane lane;
    std::uint64_t remaining;
    Bytes payload;
  };

  std::uint64_t next_number() const { return acknowledged_ + sent_.size(); }
  void take_acknowledgement(const WireFrame& frame, Instant now);
  bool cut_chunk();
  WireFrame chunk_frame(std::uint64_t number);
  WireFrame begin_frame(WireFrame::Kind kind, std::uint64_t serial);

  void take_chunk(const WireFrame& frame, Instant now, std::vector<Arrival>& arrivals);
  void assemble(Lane lane, std::uint64_t remaining, std::span<const std::byte> payload,
                std::vector<Arrival>& arrivals);
  WireFrame report_frame();

  WorkerIndex self_;
  WireLimits limits_;

  /// Only lanes with something to send. They take turns, a chunk each.
  std::map<Lane, Queue> queues_;
  Lane last_lane_ = 0;
  /// From the number `acknowledged_` on.
  std::deque<Sent> sent_;
  std::uint64_t acknowledged_ = 0;
  std::size_t sent_cost_ = 0;
  std::set<std::uint64_t> lost_;
  std::uint64_t serial_ = 0;
  std::uint64_t resent_ = 0;
  bool heard_ = false;
  Duration probe_timeout_{};
  Instant probe_at_ = Instant::max();

  std::uint64_t received_ = 0;
  std::uint64_t seen_serial_ = 0;
  /// Chunks behind a gap, by number.
  std::map<std::uint64_t, OutOfOrderChunk> out_of_order_;
  std::size_t out_of_order_cost_ = 0;
  std::map<Lane, Bytes> partial_;
  std::size_t unacknowledged_cost_ = 0;
  /// An acknowledgement on another frame will not do, since that names no gaps.
  bool owes_gaps_ = false;
  Instant report_at_ = Instant::max();
};

}  // namespace shardless::cluster
