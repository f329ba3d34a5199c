#pragma once

#include <shardless/detail/cell/batch.hpp>

#include <exception>
#include <span>

namespace shardless {

template <class Content>
struct Returned;
template <class Content>
struct Unclaimed;

}  // namespace shardless

namespace shardless::detail {

/// A message type and the way in which it arrives.
struct Channel {
  const ValueType* type = nullptr;
  bool returned = false;
  bool unclaimed = false;
};

template <class Content>
struct ChannelTraits {
  using Value = Content;
  static constexpr Channel channel{&value_type<Content>};
};
template <class Content>
struct ChannelTraits<Returned<Content>> {
  static_assert(!is_instance_of<Content, Returned> && !is_instance_of<Content, Unclaimed>,
                "shardless: Returned takes a message type; Unclaimed<Returned<T>> exists too");
  using Value = Content;
  static constexpr Channel channel{&value_type<Content>, true};
};
template <class Content>
struct ChannelTraits<Unclaimed<Content>> {
  using Value = typename ChannelTraits<Content>::Value;
  static constexpr Channel channel{&value_type<Value>, ChannelTraits<Content>::channel.returned, true};
};

template <class Content>
inline constexpr Channel channel_of = ChannelTraits<Content>::channel;

/// Lets a loop over messages say which one it is at, so that a fault there costs only that message.
class MessageCursor {
 public:
  MessageCursor() = default;
  MessageCursor(const MessageCursor&) = default;
  MessageCursor& operator=(const MessageCursor&) = default;
  ~MessageCursor() {
    if (current == outer_) return;
    if (unwound == nullptr && std::uncaught_exceptions() > 0) unwound = current;
    current = outer_;
  }

  static void move_to(const MessageRef& message) {
    current = message.envelope;
    unwound = nullptr;
  }

  /// The message that this thread is reading.
  static inline constinit thread_local const Envelope* current = nullptr;
  /// The one that it was reading when an exception left the innermost loop.
  static inline constinit thread_local const Envelope* unwound = nullptr;

 private:
  const Envelope* outer_ = current;
};

ReplyTo reply_to(Row receiver, const Envelope& request);

/// The messages for a cell or for the background worker.
struct MailView {
  std::span<const MessageRef> messages;
  /// One row for each message, or one for all.
  Batch sources;
};

}  // namespace shardless::detail
