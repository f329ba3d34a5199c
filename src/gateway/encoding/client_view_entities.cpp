// The calls of `ClientView` that look at single entities.

#include "gateway/encoding/client_view.hpp"

namespace shardless::gateway {

/// Where an entity is to be held at one rate.
struct ClientView::Target {
  std::uint16_t series = 0;
  const Delivery* delivery = nullptr;
};

ClientView::~ClientView() {
  each_held([&](SlotIndex slot, const Delivery& /*delivery*/) { entities_->unpin(slot); });
  for (const Departure& departure : departures) entities_->unpin(departure.slot);
  views.log.each([&](const SentSeats& entry) {
    if (entry.view == SentSeats::departure) entities_->unpin(static_cast<SlotIndex>(entry.sent));
  });
}

ClientView::Holdings ClientView::holdings_of(SlotIndex slot) const {
  Holdings holdings;
  PartMask lacking = ~PartMask{};
  for (const Series& series : views.series) {
    views.each_holding(series, slot, [&](Holding holding) {
      holdings.push_back(holding);
      lacking &= views[holding.view].delivery.wanted & ~views[holding.view].delivery.parts;
    });
    if (lacking == 0) break;
  }
  return holdings;
}

bool ClientView::has(SlotIndex slot) const {
  return !holdings_of(slot).empty() || std::ranges::any_of(departures, [&](const Departure& departure) {
    return departure.slot == slot && departure.frame == entities_->frame();
  });
}

void ClientView::leave(SlotIndex slot, const Holdings& holdings) {
  bool is_told = false;
  for (const Holding holding : holdings) {
    is_told = is_told || views[holding.view].is_told(holding.seat);
    views.release(holding);
  }
  --size_;
  is_told ? departures.push_back({slot, entities_->frame()}) : entities_->unpin(slot);
}

bool ClientView::is_still_gone(SlotIndex slot) {
  const Holdings holdings = holdings_of(slot);
  for (const auto& [index, seat] : holdings) views[index].late |= views[index].whole & seat_bit(seat);
  if (!holdings.empty()) entities_->unpin(slot);
  return holdings.empty();
}

void ClientView::on_settled(const SentSeats& entry, bool is_acknowledged) {
  if (entry.view < SentSeats::nothing)
    return is_acknowledged ? views.on_acknowledged(entry) : views.on_lost(entry);
  if (entry.view != SentSeats::departure) return;
  const auto slot = static_cast<SlotIndex>(entry.sent);
  is_acknowledged ? entities_->unpin(slot) : departures.push_back({slot});
}

void ClientView::reconcile_entity(SlotIndex slot, std::span<const Target> targets, bool is_admitted,
                                  PlanScratch& scratch) {
  Holdings holdings = holdings_of(slot);
  if (holdings.empty()) {
    if (!is_admitted) return;
    if (size_ == protocol::max_in_view) {
      ++scratch.beyond_view;
      return;
    }
    ++size_;
    entities_->pin(slot);
  }
  TileViews::Arrival arrival{holdings.empty() ? 0 : UINT32_MAX};
  for (const auto& [index, seat] : holdings) {
    const bool has_same_parts = views[index].delivery.wanted == targets.front().delivery->wanted;
    arrival = {has_same_parts ? std::min(arrival.base, views[index].base_of(seat)) : 0,
               arrival.is_told || views[index].is_told(seat)};
  }

  const bool has_teleported = (*entities_)[slot].has_teleported;
  for (const Target& target : targets) {
    Holding* const kept = std::ranges::find_if(holdings, [&](Holding holding) {
      const TileView& view = views[holding.view];
      return view.series == target.series && view.delivery == *target.delivery &&
             (views.tile_of(view).vacated & seat_bit(holding.seat)) == 0;
    });
    const bool is_new = kept == holdings.end();
    const Holding holding = is_new ? views.hold(target.series, slot, *target.delivery, arrival) : *kept;
    if (!is_new) holdings.erase(kept);
    note_holding(holding);
    if (!has_teleported && !(is_new && arrival.base == 0)) continue;
    views[holding.view].owed |= seat_bit(holding.seat);
    views.hurry(holding.view);
    entities_->prefetch_values(slot);
  }
  for (const Holding holding : holdings) views.release(holding);
}

void ClientView::reconcile_class(const CompiledInterest& interest, std::span<const SlotIndex> slots,
                                 SeatMask seats, std::span<const TileMatcher::AtRate> rates,
                                 PlanScratch& scratch) {
  TileMatcher& matcher = scratch.matcher;
  absl::InlinedVector<std::pair<SeatMask, Target>, 4> places;
  for (std::size_t scan = 0; const auto& [period, delivery] : rates) {
    while (interest.scans[scan].tiling.period < period) ++scan;
    for (SeatMask left = seats; left != 0; ++scan) {
      const SeatMask held = matcher.held_by(interest.scans.at(scan), left);
      if (held == 0) continue;
      series_for(interest, scan, scratch);
      places.push_back({held, {series_of_scan_[scan], &delivery}});
      left &= ~held;
    }
  }
  const SeatMask admitted = interest.has_margins ? matcher.admitted(rates.front().delivery.wanted) : seats;
  each_seat(seats, [&](unsigned seat) {
    absl::InlinedVector<Target, 4> targets;
    for (const auto& [held, target] : places) {
      if ((held & seat_bit(seat)) != 0) targets.push_back(target);
    }
    reconcile_entity(slots[seat], targets, (admitted & seat_bit(seat)) != 0, scratch);
  });
}

void ClientView::reconcile(const Viewer& viewer, std::span<const SlotIndex> slots, PlanScratch& scratch) {
  // The views that are not due have left the CPU's cache.
  for (const Series& series : views.series) {
    if (series.empty() || series.tiling->phases() == 1) continue;
    for (const SlotIndex slot : slots) views.prefetch_views_of(series, slot);
  }
  scratch.matcher.look_at(slots);
  SeatMask unwanted = protocol::low_bits(UINT64_MAX, static_cast<unsigned>(slots.size()));
  scratch.matcher.each_class([&](SeatMask seats, std::span<const TileMatcher::AtRate> rates) {
    unwanted &= ~seats;
    reconcile_class(viewer.interest(), slots, seats, rates, scratch);
  });
  each_seat(unwanted, [&](unsigned seat) {
    if (const Holdings holdings = holdings_of(slots[seat]); !holdings.empty()) leave(slots[seat], holdings);
  });
}

SeatMask ClientView::check(const TileView& view, SeatMask seats, TileMatcher& matcher) {
  const Tiling::SharedTile& tile = views.tile_of(view);
  const std::uint32_t period = views.series[view.series].tiling->key().period;
  absl::InlinedVector<SlotIndex, protocol::tile_seats> slots;
  each_seat(seats, [&](unsigned seat) { slots.push_back(tile.slot(seat)); });
  matcher.look_at(slots);
  SeatMask alike = 0;
  matcher.each_class([&](SeatMask places, std::span<const TileMatcher::AtRate> rates) {
    for (const TileMatcher::AtRate& rate : rates)
      alike |= rate.period == period && rate.delivery == view.delivery ? places : 0;
  });
  unsigned place = 0;
  return seats_where(seats, [&](unsigned seat) {
    const bool is_alike = (alike & seat_bit(place++)) != 0;
    if (!is_alike) doubtful_.push_back(tile.slot(seat));
    return is_alike;
  });
}

}  // namespace shardless::gateway
