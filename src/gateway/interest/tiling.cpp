#include "gateway/interest/tiling.hpp"

namespace shardless::gateway {

Tiling::Tiling(const ReplicationSchema& schema, const EntityCache& entities, const TilingKey& key)
    : schema_(&schema),
      entities_(&entities),
      key_(key),
      phases_(std::clamp(key.period, 1U, max_phases)),
      scale_(1 / key.cell_side()) {}

std::uint64_t Tiling::phases_due_in(const SendRound& round) const {
  return seats_where(protocol::low_bits(UINT64_MAX, phases_), [&](std::uint32_t phase) {
    return (round.frame + (phase * key_.period / phases_)) % key_.period < round.frames;
  });
}

void Tiling::update(const SendRound& round) {
  if (frame_ == round.frame) return;
  const bool has_had_last_round = std::exchange(frame_, round.frame) + round.frames == round.frame;
  if (key_.period == TilingKey::urgent) return list_urgent();
  due_ = phases_due_in(round);
  free_vacated();
  places_.resize(entities_->slots());
  each_seat(has_had_last_round ? due_ : protocol::low_bits(UINT64_MAX, phases_),
            [&](std::uint32_t phase) { update_phase(phase); });
  for (const SlotIndex slot : entities_->urgent()) {
    const EntityCache::Entry& entity = (*entities_)[slot];
    if (places_[slot].seat.tile == no_tile && entity.state == EntityCache::State::present)
      places_[slot].seat = take_seat(slot, entity.position);
  }
}

void Tiling::list_urgent() {
  tiles_.clear();
  by_bucket_.clear();
  with_room_.clear();
  for (const SlotIndex slot : entities_->urgent()) take_seat(slot, (*entities_)[slot].position);
  if (key_.kind != TilingKey::Kind::grid) return;
  for (const auto& [place, slot] : entities_->teleport_origins()) take_seat(slot, Position::at(place));
}

void Tiling::free_vacated() {
  for (const TileIndex index : vacating_) {
    SharedTile& tile = tiles_[index];
    const TileKind kind = kind_of(tile.bucket, tile.parts, tile.patch);
    Contents& contents = by_bucket_.at(tile.bucket);
    if ((tile.taken | std::exchange(tile.vacated, 0)) == UINT64_MAX) with_room_[kind].push_back(index);
    if (tile.taken != 0) continue;
    std::vector<TileIndex>& alike = with_room_.at(kind);
    std::erase(alike, index);
    if (alike.empty()) with_room_.erase(kind);
    contents.members.erase(std::ranges::find(contents.members, index, &Member::tile));
    if (contents.members.empty()) by_bucket_.erase(tile.bucket);
    tile = {};
    spare_tiles_.push_back(index);
  }
  vacating_.clear();
}

void Tiling::update_phase(std::uint32_t phase) {
  const FrameNumber since = std::exchange(updated_in_[phase], frame_);
  for (SlotIndex slot = phase; slot < entities_->slots(); slot += phases_) {
    const EntityCache::Entry& entity = (*entities_)[slot];
    const bool is_present = entity.state == EntityCache::State::present;
    if (is_present && entity.touched <= since) continue;
    Place& place = places_[slot];
    if (place.seat.tile != no_tile) {
      SharedTile& tile = tiles_[place.seat.tile];
      if (is_present && may_stay(slot, tile)) {
        tile.put(place.seat.index, *entities_, slot, entity.position);
        tile.touched = std::max(tile.touched, entity.touched);
        continue;
      }
      if (tile.vacated == 0) vacating_.push_back(place.seat.tile);
      --by_bucket_.at(tile.bucket).entities;
      tile.taken &= ~seat_bit(place.seat.index);
      tile.vacated |= seat_bit(place.seat.index);
      place = {{}, place.seat, frame_};
    }
    if (is_present) place.seat = take_seat(slot, entity.position);
  }
}

std::optional<Tiling::Bucket> Tiling::bucket_of(SlotIndex slot, const Position& position) const {
  using enum TilingKey::Kind;
  const EntityCache::Entry& entity = (*entities_)[slot];
  std::optional<std::uint64_t> sought = 0;
  if (key_.kind == owner || key_.kind == second_owner) {
    sought = (key_.kind == owner ? entity.owner : entities_->second_owner(slot)).value;
    if (sought == 0) sought.reset();
  } else if (key_.kind == value) {
    const TrackedValue* leaf_values = entities_->leaf_values(slot, key_.component);
    if (leaf_values == nullptr) return std::nullopt;
    const std::uint64_t word = leaf_values[key_.leaf].value();
    sought = word == key_.negative_zero ? 0 : word;
  }
  if (!sought || (key_.kind == grid && !entity.is_placed) ||
      (key_.kind == component && !entity.archetype->components.has(static_cast<TypeIndex>(key_.component))))
    return std::nullopt;
  return Bucket{
      entities_->space_of(slot), key_.kind == grid ? cell_of(position.x) : static_cast<std::int64_t>(*sought),
      key_.kind == grid ? cell_of(position.y) : 0, phase_of(slot), entities_->is_in_all_spaces(slot)};
}

bool Tiling::may_stay(SlotIndex slot, const SharedTile& tile) const {
  const EntityCache::Entry& entity = (*entities_)[slot];
  if (entity.parts != tile.parts || tile.is_outdated) return false;
  if (key_.kind != TilingKey::Kind::grid) return bucket_of(slot, entity.position) == tile.bucket;
  const DVec2 offset =
      abs((entity.position.xy() * scale_) - DVec2{tile.bucket.x, tile.bucket.y} - tile.patch.centre());
  // The search has a little more slack, for rounding.
  return entities_->space_of(slot) == tile.bucket.space &&
         std::max(offset.x, offset.y) < 0.999 * tile.patch.half_side();
}

void Tiling::divide(Contents& cell) {
  // In each patch. Fewer would leave tiles half empty, and cross borders too often. The two are over four
  // times apart, so that a cell does not go back and forth.
  constexpr std::uint32_t fewest = 36;
  constexpr std::uint32_t most = 224;
  constexpr unsigned max_depth = 4;
  const unsigned former = cell.depth;
  while (cell.depth < max_depth && (cell.entities >> (2 * cell.depth)) > most) ++cell.depth;
  while (cell.depth > 0 && (cell.entities >> (2 * cell.depth)) < fewest) --cell.depth;
  if (cell.depth == former) return;
  for (const Member& member : cell.members)
    tiles_[member.tile].is_outdated = tiles_[member.tile].patch.depth != cell.depth;
}

Tiling::Patch Tiling::patch_for(const Position& position, const Bucket& cell, unsigned depth) const {
  if (depth == 0) return {};
  const double count = 1U << depth;
  const DVec2 place = clamp(((position.xy() * scale_) - DVec2{cell.x, cell.y}) * count, 0.0, count - 1);
  return {static_cast<std::uint8_t>(depth), static_cast<std::uint8_t>(place.x),
          static_cast<std::uint8_t>(place.y)};
}

TileIndex Tiling::add_tile(const Bucket& bucket, PartMask parts, Patch patch) {
  if (spare_tiles_.empty()) {
    spare_tiles_.push_back(static_cast<TileIndex>(tiles_.size()));
    tiles_.emplace_back();
  }
  const TileIndex index = spare_tiles_.back();
  spare_tiles_.pop_back();
  tiles_[index].bucket = bucket;
  tiles_[index].parts = parts;
  tiles_[index].patch = patch;
  by_bucket_[bucket].members.push_back({index, Vec2{patch.centre()}, static_cast<float>(patch.half_side())});
  return index;
}

Seat Tiling::take_seat(SlotIndex slot, const Position& position) {
  const std::optional<Bucket> bucket = bucket_of(slot, position);
  if (!bucket) return {};
  const PartMask parts = (*entities_)[slot].parts;
  Contents& contents = by_bucket_[*bucket];
  ++contents.entities;
  if (key_.kind == TilingKey::Kind::grid) divide(contents);
  const Patch patch = patch_for(position, *bucket, contents.depth);
  const TileKind kind = kind_of(*bucket, parts, patch);
  std::vector<TileIndex>& list = with_room_[kind];
  if (list.empty()) list.push_back(add_tile(*bucket, parts, patch));
  SharedTile& tile = tiles_[list.back()];
  const Seat seat{list.back(), static_cast<unsigned>(std::countr_one(tile.taken | tile.vacated))};
  tile.put(seat.index, *entities_, slot, position);
  tile.touched = frame_;
  if ((tile.taken | tile.vacated) == UINT64_MAX) list.pop_back();
  if (list.empty()) with_room_.erase(kind);
  return seat;
}

std::span<const Tiling::Member> Tiling::members_of(const Bucket& bucket) const {
  const auto entry = by_bucket_.find(bucket);
  return entry != by_bucket_.end() ? std::span{entry->second.members} : std::span<const Member>{};
}

void Tiling::find_in_cell(const Bucket& cell, DVec2 centre, double radius, IndexSet& found) const {
  const auto touches = [from = Vec2{centre},
                        most = static_cast<float>(4 * radius * radius)](const Member& member) {
    const Vec2 beyond = abs(from - member.centre) - member.half_side;
    // Twice the positive part, without a branch.
    const Vec2 gap = beyond + abs(beyond);
    return dot(gap, gap) <= most;
  };
  if (!touches({no_tile, Vec2{0.5F}, 0.5 + slack})) return;
  for (std::span<const Member> left = members_of(cell); !left.empty();) {
    const std::size_t count = std::min<std::size_t>(left.size(), protocol::tile_seats);
    std::uint64_t touched = 0;
    for (std::size_t place = 0; place < count; ++place)
      touched |= std::uint64_t{touches(left[place])} << place;
    each_seat(touched, [&](unsigned place) { found.add(left[place].tile); });
    left = left.subspan(count);
  }
}

void Tiling::find_disc(EntityId space, const Position& centre, double radius, std::uint32_t phase,
                       IndexSet& found) const {
  schema_->each_image(centre, radius, [&](DVec2 image) {
    const auto cells = [&](int axis) {
      std::pair ends{image[axis] - radius, image[axis] + radius};
      if (schema_->wrap_sides[axis] != 0) {
        const Box& bounds = schema_->plan.domain.bounds();
        const double overhang = schema_->plan.world.attachment_reach + schema_->protocol().position_step;
        ends = {std::max(ends.first, bounds.min[axis] - overhang),
                std::min(ends.second, bounds.max[axis] + overhang)};
      }
      return std::pair{cell_of(ends.first, -slack), cell_of(ends.second, slack)};
    };
    const auto [left, right] = cells(0);
    const auto [bottom, top] = cells(1);
    for (std::int64_t y = bottom; y <= top; ++y) {
      for (std::int64_t x = left; x <= right; ++x) {
        find_in_cell({space, x, y, phase}, (image * scale_) - DVec2{x, y}, radius * scale_, found);
      }
    }
  });
}

void Tiling::find_value(EntityId space, std::uint64_t value, std::uint32_t phase, IndexSet& found) const {
  const auto x = static_cast<std::int64_t>(value);
  for (const Bucket& bucket : {Bucket{space, x, 0, phase, false}, Bucket{{}, x, 0, phase, true}}) {
    for (const Member& member : members_of(bucket)) found.add(member.tile);
  }
}

}  // namespace shardless::gateway
