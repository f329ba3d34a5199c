#pragma once

#include "protocol/packet_bytes.hpp"

#include <shardless/detail/base/function_ref.hpp>

#include <optional>

namespace shardless::protocol {

using OnMessage = detail::FunctionRef<void(ByteView message)>;

/// A message as it travels: its length, and its bytes, compressed if they are many and that makes them fewer.
/// Make one to send a message on many links. It refers to the message, which must outlive it.
class MessageFrame {
 public:
  static constexpr std::size_t compressed_from = 512;
  static constexpr std::size_t max_head = 10;

  explicit MessageFrame(ByteView message, bool may_compress = true);

  ByteView message() const { return message_; }
  bool is_compressed() const { return !compressed_.empty(); }
  ByteView head() const { return {head_.data(), head_size_}; }
  ByteView body() const { return is_compressed() ? ByteView{compressed_} : message_; }
  std::size_t size() const { return head_size_ + body().size(); }

 private:
  ByteView message_;
  Bytes compressed_;
  std::array<std::byte, max_head> head_{};
  std::size_t head_size_;
};

/// Hands over the message of the frame that `bytes` start with, and returns the frame's size, or nothing if
/// it is not all there. Throws `InputError` if it is damaged or its message is over `max_message`.
std::optional<std::size_t> read_frame(ByteView bytes, std::size_t max_message, OnMessage on_message);

}  // namespace shardless::protocol
