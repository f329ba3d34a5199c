#pragma once

#include "base/system/time.hpp"
#include "protocol/reliability/byte_queue.hpp"
#include "protocol/reliability/message_frame.hpp"

namespace shardless::protocol {

/// A longer frame travels in fragments of this size.
inline constexpr std::size_t fragment_size = 1024;

class UnreliableSender {
 public:
  void push(const MessageFrame& frame);
  std::size_t queued() const { return queue_.size(); }
  /// Drops the messages that have waited since before the last call, unless they are partly sent. Returns how
  /// many.
  std::size_t drop_stale();

  /// Whether `write_items` would write one.
  bool next_fits(std::size_t room);
  /// Writes a count and as many items as fit.
  void write_items(SpanWriter& out);
  void trim() { queue_.trim(); }

 private:
  /// It stands before each item in the queue.
  struct ItemHeader {
    std::uint16_t size;
    bool starts_message;
    std::uint8_t round;
  };

  void push_item(ByteView head, ByteView body, bool starts_message);
  ItemHeader next_header();

  ByteQueue queue_;
  std::uint16_t next_id_ = 0;
  std::uint8_t round_ = 0;
};

class UnreliableReceiver {
 public:
  /// Throws `InputError`.
  void read_items(ByteReader& in, std::size_t max_message, OnMessage on_message);
  /// Gives up the messages of which nothing has come since the last call.
  void trim();

 private:
  struct Assembly {
    std::uint16_t id = 0;
    bool is_fresh = true;
    std::size_t missing = 0;
    std::vector<bool> arrived;
    std::size_t size = 0;
    /// Not zeroed, or a few bytes of a fragment would cost as much time as the largest message.
    std::unique_ptr<std::byte[]> frame;
  };

  void read_fragment(ByteReader& in, std::size_t max_message, OnMessage on_message);

  std::array<std::unique_ptr<Assembly>, 4> assemblies_;
};

}  // namespace shardless::protocol
