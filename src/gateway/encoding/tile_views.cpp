#include "gateway/encoding/tile_views.hpp"

namespace shardless::gateway {

void Series::widen() {
  const std::uint32_t stride = stride_ + (step * (1 + (stride_ / (4 * step))));
  std::pmr::vector<Entry> wider(std::size_t{stride} * tiling->phases(), entries_.get_allocator());
  for (std::uint32_t phase = 0; phase < tiling->phases(); ++phase)
    std::ranges::copy(row(phase), &wider[std::size_t{phase} * stride]);
  entries_ = std::move(wider);
  stride_ = stride;
}

ViewIndex Series::add(std::uint32_t phase, TileIndex tile, detail::FunctionRef<ViewIndex()> new_group) {
  if (stride_ == 0 || row(phase).back().tile != no_tile) widen();
  const std::span own{&entries_[std::size_t{phase} * stride_], stride_};
  const auto entry = std::ranges::find(own, no_tile, &Entry::tile);
  if (entry->view == no_view) {
    const ViewIndex first = new_group();
    for (ViewIndex member = 0; member < group_size; ++member) entry[member].view = first + member;
  }
  // The higher groups then empty.
  std::iter_swap(entry, std::ranges::min_element(entry, own.end(), {}, &Entry::view));
  entry->tile = tile;
  ++size_;
  return entry->view;
}

bool Series::remove(std::uint32_t phase, ViewIndex view) {
  const std::span own{&entries_[std::size_t{phase} * stride_], stride_};
  const auto gone = std::ranges::find(own, view, &Entry::view);
  const auto spares = std::ranges::find(gone, own.end(), no_tile, &Entry::tile) - 1;
  *gone = *spares;
  *spares = {no_tile, view};
  --size_;
  const auto is_of_group = [&](const Entry& entry) { return entry.view / group_size == view / group_size; };
  if (std::count_if(spares, own.end(), is_of_group) < group_size) return false;
  std::fill(std::remove_if(spares, own.end(), is_of_group), own.end(), Entry{});
  return true;
}

TileViews::~TileViews() {
  for (Chunk* chunk : chunks_) chunks_.get_allocator().delete_object(chunk);
}

void TileViews::amend_log(ViewIndex index, const auto& change) {
  log.each_of(index, (*this)[index].logged, change);
  if ((*this)[index].is_in_message) log.each_message_of(index, change);
}

ViewIndex TileViews::take_group() {
  if (spare_.empty()) {
    if (end_ % chunk_size == 0) chunks_.push_back(chunks_.get_allocator().new_object<Chunk>());
    return std::exchange(end_, end_ + Series::group_size);
  }
  const ViewIndex first = spare_.back();
  spare_.pop_back();
  return first;
}

Holding TileViews::hold(std::uint16_t series_index, SlotIndex slot, const Delivery& delivery, Arrival arrival,
                        bool is_alone) {
  Series& own = series[series_index];
  const Seat seat = own.tiling->seat_of(slot);
  const std::uint32_t phase = own.tiling->phase_of(slot);
  std::optional<ViewIndex> index;
  own.each_of(seat.tile, phase, [&](ViewIndex other) {
    if ((*this)[other].delivery == delivery && !(*this)[other].is_alone) index = other;
  });
  if (!index || is_alone) {
    // Any earlier base will do, and with that of the others it shares their run.
    const std::optional<ViewIndex> sibling = own.first(phase);
    const FrameNumber frame = entities_->frame();
    const FrameNumber base =
        sibling ? (*this)[*sibling].base : frame - std::min(own.tiling->key().period, frame - 1);
    index = own.add(phase, seat.tile, [this] { return take_group(); });
    (*this)[*index] = {.delivery = delivery,
                       .passed = frame,
                       .base = is_alone ? frame : base,
                       .tile = seat.tile,
                       .is_alone = is_alone,
                       .series = series_index};
  }

  TileView& view = (*this)[*index];
  const SeatMask bit = seat_bit(seat.index);
  // Once it is confirmed to be vacant, nothing of its last holder is on its way.
  if ((view.unconfirmed & bit) != 0) amend_log(*index, [&](SentSeats& entry) { entry.sent &= ~bit; });
  view.held |= bit;
  view.owed |= bit;
  if (arrival.base != 0) {
    view.fall_behind(bit, arrival.base);
  } else {
    view.whole |= bit;
    view.late |= arrival.is_told ? bit : 0;
  }
  return {*index, seat.index};
}

void TileViews::release(Holding holding) {
  TileView& view = (*this)[holding.view];
  const SeatMask bit = seat_bit(holding.seat);
  for (SeatMask* mask : {&view.held, &view.owed, &view.late, &view.whole, &view.bound}) *mask &= ~bit;
  if (view.held != 0) return unconfirm(holding.view, bit);
  amend_log(holding.view, [](SentSeats& entry) { entry = {}; });
  if (series[view.series].remove(tile_of(view).bucket.phase, holding.view))
    spare_.push_back(holding.view - (holding.view % Series::group_size));
  view = {};
}

void TileViews::unconfirm(ViewIndex index, SeatMask seats) {
  amend_log(index, [&](SentSeats& entry) { entry.stated &= ~seats; });
  (*this)[index].unconfirmed |= seats;
}

void TileViews::forget_baselines() {
  log.each([](SentSeats& entry) {
    if (entry.view != SentSeats::departure) entry.sent = 0;
  });
  for (ViewIndex index = 0; index < end(); ++index) {
    TileView& view = (*this)[index];
    if (view.held == 0) continue;
    view.late |= view.held & ~view.whole;
    view.owed = view.whole = view.held;
    hurry(index);
  }
}

void TileViews::on_acknowledged(const SentSeats& entry) {
  TileView& view = (*this)[entry.view];
  view.late &= ~entry.sent;
  view.whole &= ~entry.sent;
  view.unconfirmed &= ~entry.stated;
  view.base = std::max(view.base, entry.completes);
}

void TileViews::on_lost(const SentSeats& entry) {
  TileView& view = (*this)[entry.view];
  const SeatMask seats = entry.sent & view.held;
  view.fall_behind(seats, view.base);
  view.owed |= seats;
  view.base = std::max(view.base, entry.completes);
  if (seats != 0) hurry(entry.view);
}

}  // namespace shardless::gateway
