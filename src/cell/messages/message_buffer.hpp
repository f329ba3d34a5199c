#pragma once

#include "cell/plan/channels.hpp"
#include "ecs/column.hpp"
#include "space/area.hpp"

namespace shardless {

using detail::Envelope;
using detail::MessageRef;
using detail::Route;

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

/// Where a message is bound for now, which differs from its envelope once it is returned or unclaimed.
struct RouteTarget {
  Route route;
  std::uint64_t target;

  bool is_area() const { return detail::has_area(route) && route != Route::nearest_cell; }
  bool is_subscribed_to() const { return route == Route::user || route == Route::topic; }
  /// Users and topics share one kind of key.
  std::uint64_t key() const { return route == Route::user ? combine(golden_gamma, target) : target; }
};

inline RouteTarget route_target_of(const ChannelPlan& plan, const Envelope& envelope) {
  if (plan.channel.unclaimed) return {Route::background, 0};
  if (envelope.recipient) return {Route::entity, envelope.recipient.value};
  if (!plan.channel.returned) return {envelope.route, envelope.target};
  switch (envelope.sender_kind) {
    case Sender::Kind::user:
      return {Route::user, envelope.sender};
    case Sender::Kind::background:
      return {Route::background, 0};
    case Sender::Kind::service:
      return {Route::entity, 0};
    default:
      // No entity has the id of a cell or the start, so theirs end up unclaimed.
      return {Route::entity, envelope.sender};
  }
}

/// Whether no single cell can tell that nobody claimed the message. It then counts as unclaimed unless some
/// cell sends a receipt. Inputs are among these, since every worker is given all of them.
inline bool needs_receipt(const ChannelPlan& plan, const Envelope& envelope) {
  const RouteTarget destination = route_target_of(plan, envelope);
  return destination.is_area() || destination.is_subscribed_to() ||
         (destination.route == Route::entity && envelope.sender_kind <= Sender::Kind::service &&
          !envelope.recipient);
}

/// Whether a message that nobody claims is passed on or counted.
inline bool tracks_unclaimed(const ChannelPlan& plan) { return plan.unclaimed || !plan.is_optional; }

/// Whether a cell that claims the message must say so, since otherwise it would be passed on or counted.
inline bool must_report_claim(const ChannelPlan& plan, const Envelope& envelope) {
  return tracks_unclaimed(plan) && needs_receipt(plan, envelope);
}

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
    return {&envelope, values_.at(index), envelope.has_area() ? &areas_[envelope.target] : nullptr};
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

/// Without where its area is kept, which depends on the layout.
inline Envelope portable(Envelope envelope) {
  if (envelope.has_area()) envelope.target = 0;
  return envelope;
}

/// The envelope and area, the same on every layout.
void encode_route(ByteWriter& out, const MessageRef& message);
void encode_message(ByteWriter& out, const Channels& channels, ChannelIndex channel,
                    const MessageRef& message);

}  // namespace shardless
