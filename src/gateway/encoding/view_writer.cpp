#include "gateway/encoding/view_writer.hpp"

#include "transport/ticket.hpp"

namespace shardless::gateway {
namespace {

/// The lower half of the seats.
SeatMask half_of(SeatMask seats) {
  SeatMask upper = seats;
  for (unsigned count = count_of(seats) / 2; count > 0; --count) upper &= upper - 1;
  return seats & ~upper;
}

}  // namespace

void ViewWriter::begin_frame() {
  encoder_.begin_frame();
  record_cache_.clear();
  widened_cache_.clear();
  request_ = {};
}

void ViewWriter::order_queue() {
  const TileViews& views = client_.view->views;
  std::vector<DueView>& queue = plan_->due;
  const auto priority = [&](DueView due) {
    return views[due.index].delivery.weight * static_cast<float>(views[due.index].waited + 1);
  };
  // While the budget suffices, the order hardly matters, and that of the scans makes the longest runs.
  if (std::ranges::any_of(queue, [&](DueView due) { return views[due.index].waited != 0; }))
    std::ranges::sort(queue, std::greater{}, priority);
  const auto avatar = std::ranges::find_if(
      queue, [&](DueView due) { return views[due.index].delivery.weight == Delivery::avatar_weight; });
  const bool has_avatar = avatar != queue.end();
  if (has_avatar) std::iter_swap(queue.begin(), avatar);
  if (!client_.view->departures.empty()) queue.insert(queue.begin() + (has_avatar ? 1 : 0), {departures});
}

void ViewWriter::begin(const Client& client, std::uint64_t tick,
                       const std::optional<protocol::SpaceEntry>& space) {
  client_ = client;
  next_ = updates_ = avatar_bytes_ = 0;
  has_sent_others_ = false;
  serving_.reset();
  order_queue();
  section_.begin(
      {tick, space, protocol::width_of(std::max(entities_->slots(), 2U) - 1),
       std::min(protocol::width_of(std::max(client.view->views.end(), 1U) - 1), protocol::max_tile_bits)});
}

bool ViewWriter::write_departures() {
  ClientView& view = *client_.view;
  for (; !view.departures.empty(); view.departures.pop_back()) {
    const auto [slot, frame] = view.departures.back();
    if (frame != entities_->frame() && !view.is_still_gone(slot)) continue;
    const Encoder::Record record =
        Encoder::departure((*entities_)[slot].state == EntityCache::State::destroyed);
    if (!section_.add(slot, record)) return false;
    view.views.log.add({slot, 0, SentSeats::departure});
    if (client_.meter != nullptr) client_.meter->add(slot, encoder_, record.format, section_.handle_bits());
  }
  return true;
}

TileRecords& ViewWriter::records() {
  Serving& serving = *serving_;
  if (serving.records != nullptr) return *serving.records;
  const Encoder::Request request{view().delivery.parts, view().base, serving.interval};
  if (std::exchange(request_, request) != request) format_ = encoder_.common_format(request);
  serving.format = format_;
  serving.records = &record_cache_.of(*serving.tile, format_);
  prefetch_memory(serving.records, sizeof(TileRecords));
  return *serving.records;
}

void ViewWriter::begin_pass(bool is_checked) {
  TileView& own = view();
  own.wants_pass = false;
  if (!is_checked || serving_->tile->touched > own.passed)
    serving_->left =
        records().changed_since(*serving_->tile, own.held, own.delivery.parts, own.passed, encoder_);
  if ((serving_->left | own.owed) != 0) {
    own.passed = entities_->frame();
    own.is_in_pass = true;
  } else if (own.base == own.passed) {
    // What the client has is as good as this frame's, which keeps the next update short.
    own.base = own.passed = entities_->frame();
  }
}

bool ViewWriter::start(DueView due) {
  TileViews& views = client_.view->views;
  TileView& own = views[due.index];
  if (own.is_in_message) return false;
  const std::uint32_t interval = (own.delivery.interval * views.series[own.series].stretch) +
                                 (own.waited == 0 ? 0 : std::bit_ceil<std::uint32_t>(own.waited));
  Serving& serving = serving_.emplace(Serving{due.index, &views.tile_of(own), interval});
  if (own.wants_pass && !own.is_in_pass) begin_pass(due.is_checked);

  const SeatMask unchanged = seats_where(own.owed & ~own.whole & ~serving.left, [&](unsigned seat) {
    return encoder_.changed_since(serving.tile->slot(seat), own.delivery.parts, own.base_of(seat)) == 0;
  });
  own.late &= ~unchanged;
  serving.left = own.owed = (own.owed & ~unchanged) | serving.left;
  if (!due.is_checked && serving.left != 0)
    serving.left = client_.view->check(own, serving.left, plan_->matcher);
  if (serving.left != 0) encode_owed();
  return true;
}

void ViewWriter::encode_owed() {
  Serving& serving = *serving_;
  const TileView& own = view();
  const SeatMask updated = serving.left & ~own.whole;
  if (updated == 0 || own.is_alone || (serving.index >> protocol::max_tile_bits) != 0) return;
  TileRecords& shared = records();
  const SeatMask behind = own.late_base < serving.format.base ? updated & own.late : 0;
  serving.common = shared.encode(*serving.tile, updated & ~behind, serving.format, encoder_);
  serving.widened = behind != 0 ? widen(behind, updated, own.late_base) : 0;
  if (const SeatMask unsuited = updated & ~behind & ~serving.common; unsuited != 0) {
    // One that needs no extra bit was left out for needing far fewer.
    serving.widened |= seats_where(widen(unsuited, 0, serving.format.base),
                                   [&](unsigned seat) { return widened_[seat].extra_bits != 0; });
  }
  each_seat(serving.common & (own.unconfirmed | ~own.bound),
            [&](unsigned seat) { widened_[seat] = {shared.contents()[seat], serving.format.bits}; });
}

SeatMask ViewWriter::widen(SeatMask seats, SeatMask others, FrameNumber base) {
  const Serving& serving = *serving_;
  const std::optional<FrameNumber> older = encoder_.base_to_widen_for(serving.format, base);
  if (!older) return 0;
  WidenedTileRecords& shared = widened_cache_.of(*serving.tile, serving.format, *older);
  seats = shared.encode(*serving.tile, seats, others, serving.format, *older, encoder_);
  each_seat(seats, [&](unsigned seat) { widened_[seat] = shared[seat]; });
  return seats;
}

PackedTile ViewWriter::packed_tile(SeatMask seats) const {
  const Serving& serving = *serving_;
  const TileView& own = view();
  const SeatMask known = own.bound & ~own.unconfirmed;
  const SeatMask plain = seats & serving.common & known;
  const SeatMask named = seats & ~plain;
  return {serving.index,
          known & ~named,
          plain,
          named,
          own.unconfirmed & ~named,
          serving.tile,
          &serving.format,
          serving.records->contents(),
          widened_.data()};
}

void ViewWriter::note_sent(SeatMask seats, SentSeats& entry) {
  TileView& own = view();
  serving_->left &= ~seats;
  own.owed &= ~seats;
  own.late |= seats & own.whole;
  entry.sent |= seats;
  updates_ += count_of(seats);
}

bool ViewWriter::write_packed(SentSeats& entry) {
  Serving& serving = *serving_;
  SeatMask seats = serving.left & (serving.common | serving.widened);
  if (seats == 0 || serving.is_packed) return true;
  PackedTile packed = packed_tile(seats);
  while (!section_.add(packed)) {
    // The next section may have room for all.
    if (!is_last_ && !(has_full_room_ && section_.empty())) return false;
    seats = half_of(seats);
    if (seats == 0) return true;
    packed = packed_tile(seats);
  }
  serving.is_packed = true;
  TileView& own = view();
  const SeatMask bound = packed.kept | packed.named;
  if (bound != own.bound)
    client_.view->views.unconfirm(serving.index, std::exchange(own.bound, bound) ^ bound);
  entry.stated = own.unconfirmed;
  note_sent(seats, entry);
  if (client_.meter == nullptr) return true;
  each_seat(seats, [&](unsigned seat) {
    const bool is_named = (packed.named & seat_bit(seat)) != 0;
    client_.meter->add(serving.tile->slot(seat), encoder_, serving.format.packed,
                       is_named ? section_.handle_bits() + widened_[seat].bits : serving.format.bits);
  });
  return true;
}

Encoder::Record ViewWriter::listed_record(unsigned seat) {
  const Serving& serving = *serving_;
  if ((serving.common & seat_bit(seat)) != 0)
    return {serving.records->contents()[seat], serving.format.bits, serving.format.listed};
  const TileView& own = view();
  const SlotIndex slot = serving.tile->slot(seat);
  const FrameNumber base = own.base_of(seat);
  return encoder_.record(
      slot, {base == 0 ? own.delivery.wanted : encoder_.changed_since(slot, own.delivery.parts, base), base,
             serving.interval});
}

void ViewWriter::send_large(unsigned seat, const Encoder::Record& record) {
  constexpr std::size_t max_unconfirmed = 64;
  TileViews& views = client_.view->views;
  const SlotIndex slot = serving_->tile->slot(seat);
  serving_->left &= ~seat_bit(seat);
  if (!view().is_alone) {
    // In a view of its own it waits without holding up the others.
    const TileView shared = view();
    const Holding alone =
        views.hold(shared.series, slot, shared.delivery, {shared.base_of(seat), shared.is_told(seat)}, true);
    views.release({serving_->index, seat});
    client_.view->note_holding(alone);
    const auto place = plan_->due.begin() + static_cast<std::ptrdiff_t>(next_);
    plan_->due.insert(place + 1, {alone.view, true});
    return;
  }
  std::size_t queued = client_.link->statistics().send_queue;
  for (const Bytes& message : messages) queued += message.size();
  if (queued > transport::max_engine_message || views.log.messages() == max_unconfirmed ||
      !client_.budget->borrow(section_.size_alone(record)))
    return;
  SentSeats entry{.view = serving_->index, .completes = entities_->frame()};
  note_sent(seat_bit(seat), entry);
  view().passed = entities_->frame();
  view().is_in_message = true;
  ByteWriter message = protocol::begin_message(protocol::FromGateway::state);
  message.count(views.log.add_message(entry));
  section_.write_alone(slot, record, message);
  messages.push_back(message.take());
}

bool ViewWriter::write_listed(SentSeats& entry) {
  Serving& serving = *serving_;
  while (serving.left != 0) {
    const auto seat = static_cast<unsigned>(std::countr_zero(serving.left));
    const SlotIndex slot = serving.tile->slot(seat);
    const Encoder::Record record = listed_record(seat);
    if (section_.size_alone(record) > SectionWriter::guaranteed_room) {
      send_large(seat, record);
      continue;
    }
    if (!section_.add(slot, record)) return false;
    note_sent(seat_bit(seat), entry);
    if (client_.meter != nullptr)
      client_.meter->add(slot, encoder_, record.format, section_.handle_bits() + record.bits);
  }
  return true;
}

void ViewWriter::defer(ViewIndex index) const {
  TileView& own = client_.view->views[index];
  own.waited = std::min<std::uint16_t>(own.waited, UINT16_MAX - 1) + 1;
  client_.view->views.hurry(index);
}

bool ViewWriter::write_view(DueView due) {
  if (!serving_ && !start(due)) return true;
  SentSeats entry{.view = due.index};
  const bool has_fitted = write_packed(entry) && write_listed(entry);
  TileView& own = view();
  if (own.owed == 0 && own.is_in_pass) {
    own.is_in_pass = false;
    entry.completes = own.passed;
  }
  entry.previous = own.logged;
  if (entry.sent != 0) {
    own.logged = client_.view->views.log.add(entry);
    const bool is_avatars = own.delivery.weight == Delivery::avatar_weight;
    avatar_bytes_ = is_avatars ? section_.size() : avatar_bytes_;
    has_sent_others_ = has_sent_others_ || !is_avatars;
  }
  if (!has_fitted) return false;
  serving_.reset();
  if (own.owed != 0) {
    defer(due.index);
    return true;
  }
  own.waited = 0;
  if (own.wants_pass) client_.view->views.hurry(due.index);
  return true;
}

ByteView ViewWriter::write(std::size_t room, bool is_last) {
  is_last_ = is_last;
  has_full_room_ = room >= SectionWriter::guaranteed_room;
  section_.open(room);
  for (; !has_written_all(); ++next_) {
    const DueView due = plan_->due[next_];
    if (due.index == departures ? write_departures() : write_view(due)) continue;
    // Smaller ones may use what is left of the budget, unless that is being saved for the first in the queue.
    constexpr std::size_t worth_using = 64;
    if (!is_last || !has_sent_others_ || due.index == departures || section_.size() + worth_using > room)
      break;
    serving_.reset();
    defer(due.index);
  }
  return section_.close();
}

std::size_t ViewWriter::finish() {
  for (const DueView due : std::span{plan_->due}.subspan(next_)) {
    if (due.index != departures) defer(due.index);
  }
  return updates_;
}

}  // namespace shardless::gateway
