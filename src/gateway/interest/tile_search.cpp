#include "gateway/interest/tile_search.hpp"

namespace shardless::gateway {
namespace {

/// Rounding must not hide what lies just on the edge.
constexpr double search_rounding = 1 + 1e-9;

bool names_entities(const CompiledInterest::Node& node) {
  return node.kind == NodeKind::self || node.kind == NodeKind::entity || node.kind == NodeKind::referenced;
}

void each_named(const Viewer& viewer, const CompiledInterest::Node& node, const auto& visit) {
  const auto look_up = [&](std::uint64_t id) {
    if (const SlotIndex slot = viewer.entities().find({id}); slot != no_slot) visit(slot);
  };
  if (node.kind == NodeKind::entity) look_up(node.value);
  if (node.kind != NodeKind::referenced) return;
  for (const auto& [id, field] : viewer.references()) look_up(id);
}

void find_shape(const Viewer& viewer, const CompiledInterest::Node& shape, std::optional<double> reach,
                const Tiling& tiling, std::uint32_t phase, IndexSet& tiles) {
  std::optional<Position> centre = viewer.centre_of(shape);
  if (!centre || (shape.kind == NodeKind::cone && viewer.self() == no_slot)) return;
  double radius = shape.search_radius();
  if (shape.is_narrow_cone()) *centre += radius * viewer.direction_of(shape);
  if (reach && viewer.origin() && *reach < radius * radius) {
    centre = viewer.origin();
    radius = std::sqrt(*reach);
  }
  tiling.find_disc(viewer.space(), *centre, radius * search_rounding, phase, tiles);
}

}  // namespace

void find_tiles(const Viewer& viewer, const CompiledInterest::Node& source, std::optional<double> reach,
                const Tiling& tiling, std::uint32_t phase, IndexSet& tiles) {
  if (source.is_shape()) return find_shape(viewer, source, reach, tiling, phase, tiles);
  if (names_entities(source)) {
    return each_named(viewer, source, [&](SlotIndex slot) {
      const Seat seat = tiling.seat_of(slot);
      if (seat.tile != no_tile && tiling.phase_of(slot) == phase) tiles.add(seat.tile);
    });
  }
  std::optional<std::uint64_t> value = source.kind == NodeKind::owned ? viewer.user().value : 0;
  if (source.kind == NodeKind::equals || source.kind == NodeKind::same) value = viewer.value_of(source);
  if (value) tiling.find_value(viewer.space(), *value, phase, tiles);
}

const Tiling& EntitySearch::tiling_for(const TilingKey& key) {
  const Tiling*& tiling = known_[key];
  if (tiling == nullptr) tiling = tilings_->get(key).get();
  return *tiling;
}

void EntitySearch::add_urgent(const Viewer& viewer, IndexSet& slots) {
  if (entities_->urgent().empty()) return;
  const auto add_if_urgent = [&](SlotIndex slot) {
    if ((*entities_)[slot].is_urgent) slots.add(slot);
  };
  if (viewer.self() != no_slot) add_if_urgent(viewer.self());
  for (const auto& [former, slot] : entities_->changes_from(viewer.space())) slots.add(slot);
  for (const SlotIndex slot : entities_->newly_confined()) slots.add(slot);
  for (const Viewer::Nearest& nearest : viewer.nearest) std::ranges::for_each(nearest.slots, add_if_urgent);
  for (const CompiledInterest::Scan& scan : viewer.interest().scans) {
    if (scan.tiling.period == 1 || scan.is_idle) continue;
    const Tiling& urgent = tiling_for(scan.tiling.with_period(TilingKey::urgent));
    tiles_.clear(urgent.size());
    for (const auto& [node, watch] : scan.sources) {
      each_named(viewer, node, add_if_urgent);
      if (names_entities(node)) continue;
      // One that is in view may have left the shape since its last turn, and a cone may have turned.
      CompiledInterest::Node wider = node;
      if (wider.kind == NodeKind::cone) wider.kind = NodeKind::sphere;
      find_tiles(viewer, wider, {}, urgent, 0, tiles_);
    }
    for (const TileIndex index : tiles_.list())
      each_seat(urgent[index].taken, [&](unsigned seat) { slots.add(urgent[index].slot(seat)); });
  }
}

void EntitySearch::each_current_tile(const Viewer& viewer, const CompiledInterest::Scan& scan,
                                     const CompiledInterest::Source& source, std::optional<double> reach,
                                     detail::FunctionRef<void(const Tile&)> visit) {
  const Tiling& tiling = tiling_for(scan.tiling.with_period(1));
  tiles_.clear(tiling.size());
  find_tiles(viewer, source.node, reach, tiling, 0, tiles_);
  for (const TileIndex index : tiles_.list()) {
    matcher_->look_at(tiling, index);
    visit(tiling[index]);
  }
}

void EntitySearch::add_all(const Viewer& viewer, IndexSet& slots) {
  if (viewer.self() != no_slot) slots.add(viewer.self());
  for (const CompiledInterest::Scan& scan : viewer.interest().scans) {
    if (scan.tiling.period == 1 || scan.is_idle) continue;
    for (const CompiledInterest::Source& source : scan.sources) {
      each_current_tile(viewer, scan, source, {}, [&](const Tile& tile) {
        each_seat(matcher_->matching(&source.node, matcher_->seats(), true),
                  [&](unsigned seat) { slots.add(tile.slot(seat)); });
      });
    }
  }
}

void EntitySearch::list_candidates(const Viewer& viewer, std::uint32_t watch, std::optional<double> reach) {
  const CompiledInterest::Watch& own = viewer.interest().watches[watch];
  std::array<double, protocol::tile_seats> distances;
  const auto add = [&](const Tile& tile) {
    const SeatMask near = matcher_->seats() & matcher_->in_ring(-1, reach.value_or(HUGE_VAL));
    SeatMask matched = matcher_->matching(own.nodes.data(), near, false);
    if (own.has_margins)
      matched |=
          matcher_->matching(own.nodes.data(), near & matcher_->seats_of(viewer.nearest[watch].slots), true);
    if (matched != 0) matcher_->write_distances(distances);
    each_seat(matched, [&](unsigned seat) {
      if (listed_.add(tile.slot(seat)) == candidates_.size())
        candidates_.push_back({distances[seat], tile.slot(seat)});
    });
  };
  candidates_.clear();
  listed_.clear(entities_->slots());
  for (const CompiledInterest::Scan& scan : viewer.interest().scans) {
    for (const CompiledInterest::Source& source : scan.sources) {
      if (source.watch == watch) each_current_tile(viewer, scan, source, reach, add);
    }
  }
}

void EntitySearch::choose_nearest(Viewer& viewer, std::uint32_t watch, IndexSet& slots) {
  // They mostly lie about as far as last time.
  constexpr double growth = 1.25;
  const CompiledInterest::Watch& own = viewer.interest().watches[watch];
  Viewer::Nearest& nearest = viewer.nearest[watch];
  list_candidates(viewer, watch, growth * nearest.squared_distance);
  if (candidates_.size() < own.nearest && nearest.squared_distance != HUGE_VAL)
    list_candidates(viewer, watch, {});

  nearest.squared_distance = HUGE_VAL;
  if (candidates_.size() >= own.nearest) {
    const auto last = candidates_.begin() + (own.nearest - 1);
    std::ranges::nth_element(candidates_, last, [&](const Candidate& left, const Candidate& right) {
      if (left.squared_distance == right.squared_distance) [[unlikely]]
        return entities_->id(left.slot) < entities_->id(right.slot);
      return left.squared_distance < right.squared_distance;
    });
    nearest.squared_distance = last->squared_distance;
    nearest.id = entities_->id(last->slot);
    candidates_.resize(own.nearest);
  }
  if (!own.lists_nearest()) return;
  const std::vector<SlotIndex> former = std::exchange(nearest.slots, {});
  for (const Candidate& candidate : candidates_) nearest.slots.push_back(candidate.slot);
  std::ranges::sort(nearest.slots);
  std::vector<SlotIndex> changes;
  std::ranges::set_symmetric_difference(former, nearest.slots, std::back_inserter(changes));
  for (const SlotIndex slot : changes) slots.add(slot);
}

void EntitySearch::choose_nearest(Viewer& viewer, const SendRound& round, IndexSet& slots) {
  const bool is_urgent = viewer.needs_full_scan() || viewer.has_other_interest() || !slots.list().empty();
  for (std::uint32_t watch = 0; watch < viewer.nearest.size(); ++watch) {
    const CompiledInterest::Watch& own = viewer.interest().watches[watch];
    const bool is_due = (viewer.self() + round.frame) % own.period < round.frames;
    if (own.nearest != 0 && (is_urgent || is_due)) choose_nearest(viewer, watch, slots);
  }
}

}  // namespace shardless::gateway
