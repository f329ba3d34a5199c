// The calls of `TileMatcher` that turn the masks of watches into deliveries.

#include "gateway/interest/tile_matcher.hpp"

#include "transport/ticket.hpp"

namespace shardless::gateway {

TileMatcher::TileMatcher(const ReplicationSchema& schema, const EntityCache& entities)
    : schema_(&schema), entities_(&entities) {
  from_avatar_.has_height = schema.plan.world.dimensions == 3;
  for (int axis = 0; axis < 3; ++axis) {
    if (schema.wrap_sides[axis] == 0) continue;
    from_avatar_.wraps = true;
    from_avatar_.wrap_sides[axis] = schema.wrap_sides[axis];
    from_avatar_.wraps_per_unit[axis] = 1 / schema.wrap_sides[axis];
  }
}

void TileMatcher::begin(const Viewer& viewer) {
  viewer_ = &viewer;
  const Position origin = viewer.origin().value_or(Position{});
  from_avatar_.from = {origin.x, origin.y, origin.z};
  references_.clear();
  for (const auto& [id, field] : viewer.references()) {
    if (const SlotIndex slot = entities_->find({id}); slot != no_slot) references_.emplace_back(field, slot);
  }
}

void TileMatcher::look_at(std::span<const SlotIndex> slots) {
  SeatMask seen = 0;
  for (unsigned seat = 0; seat < slots.size(); ++seat) {
    const EntityCache::Entry& entity = (*entities_)[slots[seat]];
    gathered_.put(seat, *entities_, slots[seat], entity.position);
    if (entity.state == EntityCache::State::present && entities_->is_seen_from(viewer_->space(), slots[seat]))
      seen |= seat_bit(seat);
  }
  tiling_ = nullptr;
  take(gathered_, seen);
}

void TileMatcher::each_class(OnClass visit) {
  const auto parts_at = [&](unsigned seat) { return (*entities_)[tile_->slot(seat)].parts; };
  const SeatMask owned = schema_->layout.owner_parts != 0 ? owned_seats() : 0;
  for (SeatMask left = seats_; left != 0;) {
    const PartMask parts = parts_at(std::countr_zero(left));
    const SeatMask alike = seats_where(left, [&](unsigned seat) { return parts_at(seat) == parts; });
    classify(alike, owned, parts, UINT64_MAX, visit);
    left &= ~alike;
  }
}

void TileMatcher::classify(SeatMask seats, SeatMask owned, PartMask parts, std::uint64_t watches,
                           OnClass visit) {
  for (const auto& [own, allowed] :
       {std::pair{seats & ~owned, parts & ~schema_->layout.owner_parts}, std::pair{seats & owned, parts}}) {
    if (own == 0 || allowed == 0) continue;
    if ((own & unwatched_) != 0) {
      offer(own & self_, std::array{AtRate{1, {allowed, allowed, 1, Delivery::avatar_weight}}}, visit);
      offer(own & unwatched_ & ~self_, std::array{AtRate{1, {allowed, allowed}}}, visit);
    }
    split({own & ~unwatched_, allowed, allowed}, 0, watches, visit);
  }
}

void TileMatcher::split(Branch branch, std::size_t first_watch, std::uint64_t watches, OnClass visit) {
  const std::vector<CompiledInterest::Watch>& all = viewer_->interest().watches;
  for (std::size_t index = first_watch; index < all.size() && branch.lacking != 0; ++index) {
    if (branch.seats == 0 || ((branch.watches & watches) == 0 && (watches >> index) == 0)) return;
    if ((all[index].parts & branch.lacking) == 0) continue;
    const SeatMask matched = branch.seats & watched_by(index);
    if (matched == 0) continue;
    branch.seats &= ~matched;
    split({matched, branch.allowed, branch.lacking & ~all[index].parts,
           branch.watches | (std::uint64_t{1} << index)},
          index + 1, watches, visit);
  }
  if (branch.seats != 0 && (branch.watches & watches) != 0) finish(branch, visit);
}

void TileMatcher::finish(const Branch& branch, OnClass visit) const {
  constexpr PartMask position_part = 1;
  const PartMask wanted = branch.allowed & ~branch.lacking;
  absl::InlinedVector<AtRate, 4> rates;
  PartMask left = wanted;
  std::uint32_t interval = 0;
  each_seat(branch.watches, [&](unsigned index) {
    const CompiledInterest::Watch& watch = viewer_->interest().watches[index];
    if (interval == 0 || (watch.parts & left & position_part) != 0) interval = watch.period;
    if (rates.empty() || rates.back().period != watch.period)
      rates.push_back({watch.period, {.wanted = wanted, .weight = watch.weight}});
    rates.back().delivery.parts |= watch.parts & left;
    left &= ~watch.parts;
  });
  for (AtRate& rate : rates) rate.delivery.interval = interval;
  offer(branch.seats, rates, visit);
}

void TileMatcher::offer(SeatMask seats, std::span<const AtRate> rates, OnClass visit) const {
  seats &= ~seats_where(seats & tile_->oversized, [&](unsigned seat) {
    return entities_->packed_size(tile_->slot(seat), rates.front().delivery.wanted) >
           transport::max_engine_message;
  });
  if (seats != 0) visit(seats, rates);
}

SeatMask TileMatcher::watched_by(std::size_t watch) {
  if (((known_watches_ >> watch) & 1U) != 0) return watched_[watch];
  known_watches_ |= std::uint64_t{1} << watch;
  const CompiledInterest::Watch& own = viewer_->interest().watches[watch];
  SeatMask seats = seats_;
  if (own.nearest != 0)
    seats &= own.lists_nearest() ? seats_of(viewer_->nearest[watch].slots) : within_nearest(watch);
  return watched_[watch] = matching(own.nodes.data(), seats, true);
}

SeatMask TileMatcher::within_nearest(std::size_t watch) const {
  const Viewer::Nearest& farthest = viewer_->nearest[watch];
  const SeatMask within = seats_ & in_ring(-1, farthest.squared_distance);
  if (within == 0) return 0;
  // The next number below it, which `std::nextafter` would take longer to find than all else here.
  const double below =
      farthest.squared_distance == 0
          ? -1
          : std::bit_cast<double>(std::bit_cast<std::uint64_t>(farthest.squared_distance) - 1);
  return within & ~seats_where(within & in_ring(below, farthest.squared_distance),
                               [&](unsigned seat) { return entities_->id(tile_->slot(seat)) > farthest.id; });
}

SeatMask TileMatcher::claimed_by(const Scan& scan, SeatMask seats) {
  if (scan.tiling.kind == TilingKey::Kind::owner) return seats & first_owned();
  if (scan.tiling.kind == TilingKey::Kind::second_owner) return seats & second_owned();
  SeatMask claimed = 0;
  for (const CompiledInterest::Source& source : scan.sources) {
    SeatMask matched = matching(&source.node, seats & ~claimed, true);
    if (const auto reach = viewer_->reach_of(source); reach && matched != 0) matched &= in_ring(-1, *reach);
    claimed |= matched;
  }
  return claimed;
}

SeatMask TileMatcher::held_by(const Scan& scan, SeatMask seats) {
  if (scan.is_sole && (seats & unwatched_) == 0) return seats;
  for (const Scan* earlier = &viewer_->interest().scans[scan.first_of_period]; earlier != &scan; ++earlier)
    seats &= ~claimed_by(*earlier, seats);
  return claimed_by(scan, seats);
}

SeatMask TileMatcher::admitted(PartMask parts) {
  SeatMask seats = unwatched_;
  const std::vector<CompiledInterest::Watch>& watches = viewer_->interest().watches;
  for (std::size_t index = 0; index < watches.size(); ++index) {
    const CompiledInterest::Watch& watch = watches[index];
    if ((watch.parts & parts) == 0) continue;
    const bool is_stricter = watch.has_margins && watch.nearest == 0;
    seats |= is_stricter ? matching(watch.nodes.data(), seats_ & ~seats, false) : watched_by(index);
  }
  return seats;
}

SeatMask TileMatcher::admitted_or_kept(const Scan& scan) {
  SeatMask seats = admitted(~PartMask{});
  for (std::size_t index = 0; index < viewer_->interest().watches.size(); ++index) {
    if (((scan.watches >> index) & 1U) == 0) seats |= watched_by(index);
  }
  return seats;
}

}  // namespace shardless::gateway
