#include "gateway/encoding/tile_views.hpp"

namespace shardless::gateway {

void Series::add(std::uint32_t phase, Entry entry) {
  if (stride_ == 0 || row(phase).back().tile != no_tile) {
    constexpr std::uint32_t step = cache_line / sizeof(Entry);
    const std::uint32_t stride = stride_ + (step * (1 + (stride_ / (4 * step))));
    std::pmr::vector<Entry> wider(std::size_t{stride} * tiling->phases(), entries_.get_allocator());
    for (std::uint32_t other = 0; other < tiling->phases(); ++other)
      std::ranges::copy(row(other), &wider[std::size_t{other} * stride]);
    entries_ = std::move(wider);
    stride_ = stride;
  }
  Entry* const first = &entries_[std::size_t{phase} * stride_];
  *std::ranges::find(first, first + stride_, no_tile, &Entry::tile) = entry;
  ++size_;
}

void Series::remove(std::uint32_t phase, ViewIndex view) {
  Entry* const first = &entries_[std::size_t{phase} * stride_];
  Entry* const gone = std::ranges::find(first, first + stride_, view, &Entry::view);
  Entry& last = *(std::ranges::find(gone, first + stride_, no_tile, &Entry::tile) - 1);
  *gone = last;
  last = {};
  --size_;
}

void TileViews::amend_log(ViewIndex index, const auto& change) {
  log.each_of(index, views_[index].logged, change);
  if (views_[index].is_in_message) log.each_message_of(index, change);
}

ViewIndex TileViews::add_view(std::uint16_t series_index, TileIndex tile, const Delivery& delivery) {
  if (spare_.empty()) {
    // Doubling would leave much of a client's memory unused.
    if (views_.size() == views_.capacity()) views_.reserve(views_.size() + (views_.size() / 4) + 8);
    spare_.push_back(end());
    views_.emplace_back();
  }
  const ViewIndex index = spare_.back();
  spare_.pop_back();
  const FrameNumber frame = entities_->frame();
  views_[index] = {
      .delivery = delivery, .passed = frame, .base = frame, .tile = tile, .series = series_index};
  return index;
}

Holding TileViews::hold(std::uint16_t series_index, SlotIndex slot, const Delivery& delivery, Arrival arrival,
                        bool is_alone) {
  Series& own = series[series_index];
  const Seat seat = own.tiling->seat_of(slot);
  const std::uint32_t phase = own.tiling->phase_of(slot);
  std::optional<ViewIndex> index;
  own.each(phase, [&](Series::Entry entry) {
    if (entry.tile == seat.tile && views_[entry.view].delivery == delivery && !views_[entry.view].is_alone)
      index = entry.view;
  });
  if (!index || is_alone) {
    index = add_view(series_index, seat.tile, delivery);
    views_[*index].is_alone = is_alone;
    own.add(phase, {seat.tile, *index});
  }

  TileView& view = views_[*index];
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
  TileView& view = views_[holding.view];
  const SeatMask bit = seat_bit(holding.seat);
  for (SeatMask* mask : {&view.held, &view.owed, &view.late, &view.whole, &view.bound}) *mask &= ~bit;
  if (view.held != 0) return unconfirm(holding.view, bit);
  amend_log(holding.view, [](SentSeats& entry) { entry = {}; });
  series[view.series].remove(tile_of(view).bucket.phase, holding.view);
  view = {};
  spare_.push_back(holding.view);
}

void TileViews::unconfirm(ViewIndex index, SeatMask seats) {
  amend_log(index, [&](SentSeats& entry) { entry.stated &= ~seats; });
  views_[index].unconfirmed |= seats;
}

void TileViews::forget_baselines() {
  log.each([](SentSeats& entry) {
    if (entry.view != SentSeats::departure) entry.sent = 0;
  });
  for (ViewIndex index = 0; index < end(); ++index) {
    TileView& view = views_[index];
    if (view.held == 0) continue;
    view.late |= view.held & ~view.whole;
    view.owed = view.whole = view.held;
    hurry(index);
  }
}

void TileViews::on_acknowledged(const SentSeats& entry) {
  TileView& view = views_[entry.view];
  view.late &= ~entry.sent;
  view.whole &= ~entry.sent;
  view.unconfirmed &= ~entry.stated;
  view.base = std::max(view.base, entry.completes);
}

void TileViews::on_lost(const SentSeats& entry) {
  TileView& view = views_[entry.view];
  const SeatMask seats = entry.sent & view.held;
  view.fall_behind(seats, view.base);
  view.owed |= seats;
  view.base = std::max(view.base, entry.completes);
  if (seats != 0) hurry(entry.view);
}

}  // namespace shardless::gateway
