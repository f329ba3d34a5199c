#include "cell/messages/message_buffer.hpp"

#include <shardless/core/error.hpp>

#include <algorithm>

namespace shardless {

std::uint64_t identity_of(const Envelope& envelope) {
  const std::uint64_t call = (std::uint64_t{envelope.system} << 48U) |
                             (static_cast<std::uint64_t>(envelope.sender_kind) << 40U) |
                             (static_cast<std::uint64_t>(envelope.reason) << 32U) | envelope.ordinal;
  return combine(combine(combine(mix(envelope.sender), envelope.sent), call),
                 envelope.refused_by.value + mix(envelope.recipient.value));
}

void MessageBuffer::add_envelope(const Envelope& envelope, const Area* area) {
  envelopes_.push_back(envelope);
  if (envelope.route != Route::entity || envelope.sender_kind <= Sender::Kind::service)
    may_need_receipts_ = true;
  if (!envelope.has_area()) return;
  area_places_.resize(envelopes_.size(), static_cast<std::uint32_t>(areas_.size()));
  areas_.push_back(*area);
}

void MessageBuffer::add_moved(const Envelope& envelope, const Area* area, void* value) {
  values_.append_moved(value, 1);
  add_envelope(envelope, area);
}

void MessageBuffer::add_copy(const MessageRef& message) {
  values_.append_copies(message.value, 1);
  add_envelope(*message.envelope, message.area);
}

void check_decoded(const Envelope& envelope, const Area& area) {
  const bool is_line = envelope.route != Route::box;
  const auto in_range = [](double value) { return std::abs(value) <= 4 * max_area_coordinate; };
  bool sound = envelope.route <= Route::nearest_cell && envelope.sender_kind <= Sender::Kind::entity &&
               envelope.role <= Envelope::Role::reply && envelope.reason <= ReturnReason::service_failed &&
               area.radius >= 0 && in_range(area.radius) && (!envelope.has_area() || area.is_box != is_line);
  // A 2D world never looks at z.
  for (int axis = 0; axis < 2; ++axis) sound = sound && in_range(area.from[axis]) && in_range(area.to[axis]);
  if (!sound) throw InputError("damaged data: a message's envelope makes no sense");
}

void MessageBuffer::add_decoded(ByteReader& in) {
  const auto envelope = decode<Envelope>(in);
  const Area area = envelope.has_area() ? decode<Area>(in) : Area{};
  check_decoded(envelope, area);
  values_.append_decoded(in, 1);
  add_envelope(envelope, &area);
}

MessageBuffer& MessageBuffers::buffer(const Channels& channels, ChannelIndex channel) {
  const auto found = std::ranges::find(buffers_.rbegin(), buffers_.rend(), channel, &MessageBuffer::channel);
  return found != buffers_.rend() ? *found : buffers_.emplace_back(channels, channel);
}

std::size_t MessageBuffers::size() const {
  std::size_t messages = 0;
  for (const MessageBuffer& buffer : buffers_) messages += buffer.size();
  return messages;
}

void MessageBuffers::absorb(MessageBuffers& other) {
  std::ranges::move(other.buffers_, std::back_inserter(buffers_));
  other.clear();
}

void MessageBuffers::add_decoded(const Channels& channels, ByteReader& in) {
  buffer(channels, channels.read_index(in)).add_decoded(in);
}

void encode_route(ByteWriter& out, const MessageRef& message) {
  encode(out, *message.envelope);
  if (message.envelope->has_area()) encode(out, *message.area);
}

void encode_message(ByteWriter& out, const Channels& channels, ChannelIndex channel,
                    const MessageRef& message) {
  out.count(channel);
  encode_route(out, message);
  channels[channel].channel.type->encode(out, message.value, 1);
}

}  // namespace shardless
