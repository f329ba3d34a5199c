#include "sim/letters.hpp"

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

void Parcel::add_envelope(const Envelope& envelope, const Area* area) {
  envelopes_.push_back(envelope);
  if (envelope.route != Route::entity || envelope.sender_kind <= Sender::Kind::service)
    may_need_receipts_ = true;
  if (!envelope.has_area()) return;
  envelopes_.back().target = areas_.size();
  areas_.push_back(*area);
}

void Parcel::add_moved(const Envelope& envelope, const Area* area, void* value) {
  values_.append_moved(value, 1);
  add_envelope(envelope, area);
}

void Parcel::add_copy(const Letter& letter) {
  values_.append_copies(letter.value, 1);
  add_envelope(*letter.envelope, letter.area);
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

void Parcel::add_decoded(ByteReader& in) {
  const auto envelope = decode<Envelope>(in);
  const Area area = envelope.has_area() ? decode<Area>(in) : Area{};
  check_decoded(envelope, area);
  values_.append_decoded(in, 1);
  add_envelope(envelope, &area);
}

Parcel& Mailbag::parcel(const Channels& channels, ChannelIndex channel) {
  const auto found = std::ranges::find(parcels_.rbegin(), parcels_.rend(), channel, &Parcel::channel);
  return found != parcels_.rend() ? *found : parcels_.emplace_back(channels, channel);
}

std::size_t Mailbag::size() const {
  std::size_t letters = 0;
  for (const Parcel& parcel : parcels_) letters += parcel.size();
  return letters;
}

void Mailbag::absorb(Mailbag& other) {
  std::ranges::move(other.parcels_, std::back_inserter(parcels_));
  other.clear();
}

void Mailbag::add_decoded(const Channels& channels, ByteReader& in) {
  parcel(channels, channels.read_index(in)).add_decoded(in);
}

void encode_heading(ByteWriter& out, const Letter& letter) {
  encode(out, portable(*letter.envelope));
  if (letter.envelope->has_area()) encode(out, *letter.area);
}

void encode_letter(ByteWriter& out, const Channels& channels, ChannelIndex channel, const Letter& letter) {
  out.count(channel);
  encode_heading(out, letter);
  channels[channel].channel.type->encode(out, letter.value, 1);
}

}  // namespace shardless
