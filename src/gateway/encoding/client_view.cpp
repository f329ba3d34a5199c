// The calls of `ClientView` that look at whole tiles.

#include "gateway/encoding/client_view.hpp"

namespace shardless::gateway {
namespace {

/// Whether a search may find anything.
bool is_searched(const CompiledInterest::Scan& scan, const EntityCache& entities) {
  if (scan.is_idle) return false;
  return !scan.is_implicit ||
         (scan.tiling.kind == TilingKey::Kind::component && entities.has_always_relevant());
}

}  // namespace

void ClientView::take_interest(const CompiledInterest& interest, PlanScratch& scratch) {
  const std::size_t known = views.series.size();
  std::vector<bool> is_kept(known);
  series_of_scan_.assign(interest.scans.size(), UINT16_MAX);
  for (std::size_t index = 0; index < known; ++index) {
    Series& series = views.series[index];
    if (series.empty()) series = Series{*memory_};
    if (series.empty()) continue;
    is_kept[index] = true;
    const auto scan =
        std::ranges::find(interest.scans, series.tiling->key(), &CompiledInterest::Scan::tiling);
    if (scan != interest.scans.end()) {
      series_of_scan_[scan - interest.scans.begin()] = static_cast<std::uint16_t>(index);
      continue;
    }
    for (std::uint32_t phase = 0; phase < series.tiling->phases(); ++phase) {
      series.each(phase, [&](Series::Entry entry) {
        each_seat(views[entry.view].held,
                  [&](unsigned seat) { scratch.doubtful.add((*series.tiling)[entry.tile].slot(seat)); });
      });
    }
  }
  std::size_t next = 0;
  for (std::uint16_t& index : series_of_scan_) {
    if (index != UINT16_MAX) continue;
    while (next < known && is_kept[next]) ++next;
    if (next == views.series.size()) views.series.emplace_back(*memory_);
    index = static_cast<std::uint16_t>(next++);
  }
}

Series& ClientView::series_for(const CompiledInterest& interest, std::size_t scan, PlanScratch& scratch) {
  Series& series = views.series[series_of_scan_[scan]];
  if (!series.tiling) series.tiling = scratch.tilings->get(interest.scans[scan].tiling);
  return series;
}

void ClientView::scan_phase(const Viewer& viewer, const CompiledInterest::Scan& scan, const Series& series,
                            std::uint32_t phase, PlanScratch& scratch) const {
  const Tiling& tiling = *series.tiling;
  scratch.tiles.clear(tiling.size());
  scratch.visits.clear();
  scratch.links.clear();
  series.each(phase, [&](Series::Entry entry) {
    const std::uint32_t place = scratch.tiles.add(entry.tile);
    if (place == scratch.visits.size()) scratch.visits.emplace_back();
    PlanScratch::Visit& visit = scratch.visits[place];
    scratch.links.push_back({&views[entry.view], visit.first_link});
    visit = {visit.held | views[entry.view].held, static_cast<std::uint32_t>(scratch.links.size())};
  });
  if (is_searched(scan, *entities_)) {
    for (const CompiledInterest::Source& source : scan.sources)
      find_tiles(viewer, source.node, viewer.reach_of(source), tiling, phase, scratch.tiles);
  }

  for (std::size_t place = 0; const TileIndex index : scratch.tiles.list()) {
    const PlanScratch::Visit visit =
        place < scratch.visits.size() ? scratch.visits[place++] : PlanScratch::Visit{};
    SeatMask wanted = 0;
    SeatMask agreed = 0;
    scratch.matcher.look_at(tiling, index);
    scratch.matcher.each_delivery(scan, [&](SeatMask seats, const Delivery& delivery) {
      wanted |= seats;
      for (std::uint32_t link = visit.first_link; link != 0; link = scratch.links[link - 1].next) {
        const TileView& view = *scratch.links[link - 1].view;
        agreed |= view.delivery == delivery ? seats & view.held : 0;
      }
    });
    SeatMask arriving = wanted & ~visit.held;
    if (viewer.interest().has_margins && arriving != 0) arriving &= scratch.matcher.admitted_or_kept(scan);
    each_seat(arriving | (visit.held & ~agreed), [&](unsigned seat) {
      const SlotIndex slot = scratch.differing.emplace_back(tiling[index].slot(seat));
      scratch.doubtful.prefetch(slot);
      prefetch_entity(slot);
    });
  }
}

void ClientView::prefetch_entity(SlotIndex slot) const {
  prefetch_memory(&(*entities_)[slot]);
  for (const Series& series : views.series) {
    if (series.empty()) continue;
    series.tiling->prefetch_seat_of(slot);
    if (series.tiling->phases() != 1) series.prefetch(series.tiling->phase_of(slot));
  }
}

void ClientView::doubt_vacated(const Series& series, std::uint32_t phase, IndexSet& doubtful) const {
  series.each(phase, [&](Series::Entry entry) {
    const Tiling::SharedTile& tile = (*series.tiling)[entry.tile];
    if (tile.vacated == 0) return;
    each_seat(tile.vacated & views[entry.view].held, [&](unsigned seat) { doubtful.add(tile.slot(seat)); });
  });
}

void ClientView::scan_series(const Viewer& viewer, std::size_t scan, const SendRound& round,
                             PlanScratch& scratch) {
  const CompiledInterest::Scan& own = viewer.interest().scans[scan];
  if (views.series[series_of_scan_[scan]].empty() && !is_searched(own, *entities_)) return;
  Series& series = series_for(viewer.interest(), scan, scratch);
  series.stretch = round.stretch(own.slower_rates);
  series.cycles += series.tiling->due_phases() & 1U;
  std::uint64_t scanned = 0;
  each_seat(series.tiling->due_phases(), [&](std::uint32_t phase) {
    // Clients take turns, so that all rounds are about as long.
    const auto turn = static_cast<std::uint32_t>(series.cycles + phase + viewer.user().value);
    if ((turn & (series.stretch - 1)) != 0 && !viewer.needs_full_scan())
      return doubt_vacated(series, phase, scratch.doubtful);
    scan_phase(viewer, own, series, phase, scratch);
    scanned |= seat_bit(phase);
  });
  scratch.scanned.emplace_back(series_of_scan_[scan], scanned);
}

void ClientView::list_due(PlanScratch& scratch) {
  const auto is_avatars = [&](ViewIndex index) {
    return views[index].delivery.weight == Delivery::avatar_weight;
  };
  // Its series may have let the turn pass.
  if (avatar_view_ < views.end() && is_avatars(avatar_view_)) {
    views[avatar_view_].wants_pass = true;
    views.hurry(avatar_view_);
  }
  scratch.due.clear();
  for (const auto& [series, phases] : scratch.scanned) {
    each_seat(phases, [&, &own = views.series[series]](std::uint32_t phase) {
      own.each(phase, [&](Series::Entry entry) {
        views[entry.view].wants_pass = true;
        views[entry.view].is_waiting = false;
        scratch.due.push_back({entry.view, true});
      });
    });
  }
  views.take_waiting([&](ViewIndex index) { scratch.due.push_back({index, false}); });
}

void ClientView::plan(Viewer& viewer, const SendRound& round, PlanScratch& scratch) {
  const CompiledInterest& interest = viewer.interest();
  scratch.matcher.begin(viewer);
  scratch.doubtful.clear(entities_->slots());
  scratch.search.add_urgent(viewer, scratch.doubtful);
  if (interest.has_nearest) scratch.search.choose_nearest(viewer, round, scratch.doubtful);
  if (viewer.has_other_interest()) take_interest(interest, scratch);
  if (viewer.needs_full_scan()) {
    each_held([&](SlotIndex slot, const Delivery& /*delivery*/) { scratch.doubtful.add(slot); });
    scratch.search.add_all(viewer, scratch.doubtful);
  }
  for (const SlotIndex slot : doubtful_) scratch.doubtful.add(slot);
  doubtful_.clear();
  scratch.scanned.clear();
  for (std::size_t scan = 0; scan < interest.scans.size(); ++scan) scan_series(viewer, scan, round, scratch);
  for (const SlotIndex slot : scratch.differing) scratch.doubtful.add(slot);
  scratch.differing.clear();

  for (std::span<const SlotIndex> left = scratch.doubtful.list(); !left.empty();) {
    const std::size_t count = std::min<std::size_t>(left.size(), protocol::tile_seats);
    reconcile(viewer, left.first(count), scratch);
    left = left.subspan(count);
  }
  // A tiling that nobody holds is not kept up to date.
  for (std::size_t index = 0; viewer.has_other_interest() && index < views.series.size(); ++index) {
    if (std::ranges::count(series_of_scan_, index) == 0) views.series[index] = Series{*memory_};
  }
  list_due(scratch);
}

void ClientView::prefetch_lists() const {
  for (const Series& series : views.series) {
    if (series.empty()) continue;
    each_seat(series.tiling->due_phases(), [&](std::uint32_t phase) { series.prefetch(phase); });
  }
  views.log.prefetch();
  views.prefetch_table();
  prefetch_memory(departures.data());
}

void ClientView::prefetch_views() const {
  const auto fetch = [&](ViewIndex index) { prefetch_memory(&views[index], sizeof(TileView)); };
  for (const Series& series : views.series) {
    if (series.empty()) continue;
    each_seat(series.tiling->due_phases(), [&](std::uint32_t phase) {
      series.each(phase, [&](Series::Entry entry) { fetch(entry.view); });
    });
  }
  for (const SentSeats& entry : views.log.oldest()) {
    if (entry.view < views.end()) fetch(entry.view);
  }
}

}  // namespace shardless::gateway
