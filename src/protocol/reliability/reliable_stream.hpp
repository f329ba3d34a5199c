#pragma once

#include "protocol/reliability/byte_queue.hpp"
#include "protocol/reliability/message_frame.hpp"
#include "protocol/reliability/ranges.hpp"

namespace shardless::protocol {

/// The reliable channel is one stream of frames, which packets carry in segments. A sender stays within this
/// many bytes of the first one that is not acknowledged, which bounds what the receiver holds.
inline constexpr std::size_t stream_window = std::size_t{256} << 10U;

class ReliableSender {
 public:
  void push(const MessageFrame& frame);
  /// Bytes that are not acknowledged yet, sent or not.
  std::size_t queued() const { return queue_.size(); }
  /// Bytes that could be written now.
  std::size_t waiting() const;

  /// Writes one segment, lost bytes first, and returns what it holds. There must be bytes waiting.
  Range write_segment(SpanWriter& out);
  void on_acknowledged(Range segment);
  void on_lost(Range segment);
  void trim();

 private:
  std::uint64_t sendable_end() const { return base_ + std::min(queue_.size(), stream_window); }
  void drop_needless_repeats();

  ByteQueue queue_;
  /// The offsets of the queue's first byte, and of the first that was never sent.
  std::uint64_t base_ = 0;
  std::uint64_t unsent_ = 0;
  Ranges acknowledged_;
  Ranges lost_;
};

class ReliableReceiver {
 public:
  /// Reads one segment, and hands over the messages that it completes. Returns false if it could not be kept,
  /// so that it must come again. Throws `InputError`.
  bool read_segment(ByteReader& in, std::size_t max_message, OnMessage on_message);
  void trim();

 private:
  ByteQueue queue_;
  /// The offsets of the queue's first byte, and of the first that is missing.
  std::uint64_t base_ = 0;
  std::uint64_t missing_ = 0;
  Ranges early_;
};

}  // namespace shardless::protocol
