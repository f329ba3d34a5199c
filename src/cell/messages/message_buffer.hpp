#pragma once

#include "cell/messages/route_target.hpp"
#include "ecs/column.hpp"
#include "space/area.hpp"

namespace shardless {

using detail::MessageRef;

/// By sender, then by tick, system and call.
inline bool in_canonical_order(const MessageRef& left, const MessageRef& right) {
  const auto key = [](const Envelope& envelope) {
    return std::tie(envelope.sender_kind, envelope.sender, envelope.sent, envelope.system, envelope.ordinal,
                    envelope.reason, envelope.refused_by, envelope.recipient);
  };
  return key(*left.envelope) < key(*right.envelope);
}

inline bool have_one_sender(const Envelope& left, const Envelope& right) {
  return left.sender_kind == right.sender_kind && left.sender == right.sender;
}

inline bool is_from(const Envelope& envelope, UserId user) {
  return envelope.sender_kind == Sender::Kind::user && envelope.sender == user.value;
}

/// Tells a message from all others.
std::uint64_t identity_of(const Envelope& envelope);

/// Messages of one channel. A `MessageRef` into it is valid until it is added to.
class MessageBuffer {
 public:
  MessageBuffer(const Channels& channels, ChannelIndex channel)
      : channel_(channel), values_(*channels[channel].channel.type) {}

  ChannelIndex channel() const { return channel_; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(envelopes_.size()); }
  bool empty() const { return envelopes_.empty(); }
  std::span<const Envelope> envelopes() const { return envelopes_; }
  /// False if `needs_receipt` holds for none.
  bool may_need_receipts() const { return may_need_receipts_; }

  MessageRef operator[](std::uint32_t index) const {
    const Envelope& envelope = envelopes_[index];
    return {&envelope, values_.at(index), envelope.has_area() ? &areas_[area_places_[index]] : nullptr};
  }

  void add_moved(const Envelope& envelope, const Area* area, void* value);
  void add_copy(const MessageRef& message);
  /// Reads what `encode_message` wrote after the channel.
  void add_decoded(ByteReader& in);

 private:
  void add_envelope(const Envelope& envelope, const Area* area);

  ChannelIndex channel_;
  bool may_need_receipts_ = false;
  std::vector<Envelope> envelopes_;
  Column values_;
  std::vector<Area> areas_;
  /// By message, up to the last that has an area.
  std::vector<std::uint32_t> area_places_;
};

/// Messages of any channels.
class MessageBuffers {
 public:
  /// The last buffer of that channel, which is made if there is none.
  MessageBuffer& buffer(const Channels& channels, ChannelIndex channel);
  std::span<const MessageBuffer> buffers() const { return buffers_; }
  std::size_t size() const;
  bool empty() const { return buffers_.empty(); }
  void clear() { buffers_.clear(); }

  /// Takes the other's buffers as they are, so a `MessageRef` into one stays valid.
  void absorb(MessageBuffers& other);
  void add_decoded(const Channels& channels, ByteReader& in);

  /// Calls `visit(channel, message)`.
  void each(const auto& visit) const {
    for (const MessageBuffer& buffer : buffers_) {
      for (std::uint32_t index = 0; index < buffer.size(); ++index) visit(buffer.channel(), buffer[index]);
    }
  }

 private:
  std::vector<MessageBuffer> buffers_;
};

/// Throws `InputError` for what no sender could have made.
void check_decoded(const Envelope& envelope, const Area& area);

/// The envelope and area, the same on every layout.
void encode_route(ByteWriter& out, const MessageRef& message);
void encode_message(ByteWriter& out, const Channels& channels, ChannelIndex channel,
                    const MessageRef& message);

}  // namespace shardless
