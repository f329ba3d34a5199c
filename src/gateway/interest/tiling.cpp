#include "gateway/interest/tiling.hpp"

namespace shardless::gateway {
namespace {

void take_out_of(auto& lists, const auto& key, TileIndex tile) {
  const auto entry = lists.find(key);
  auto& list = entry->second;
  *std::ranges::find(list, tile) = list.back();
  list.pop_back();
  if (list.empty()) lists.erase(entry);
}

}  // namespace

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
    const std::pair key{tile.bucket, tile.parts};
    if ((tile.taken | std::exchange(tile.vacated, 0)) == UINT64_MAX) with_room_[key].push_back(index);
    if (tile.taken != 0) continue;
    take_out_of(with_room_, key, index);
    take_out_of(by_bucket_, tile.bucket, index);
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
  if (entity.parts != tile.parts) return false;
  if (key_.kind != TilingKey::Kind::grid) return bucket_of(slot, entity.position) == tile.bucket;
  const auto is_near = [&](double coordinate, std::int64_t cell) {
    // The search has a little more slack, for rounding.
    return std::abs((coordinate * scale_) - static_cast<double>(cell) - 0.5) < 0.5 + (0.99 * slack);
  };
  return entities_->space_of(slot) == tile.bucket.space && is_near(entity.position.x, tile.bucket.x) &&
         is_near(entity.position.y, tile.bucket.y);
}

TileIndex Tiling::add_tile(const Bucket& bucket, PartMask parts) {
  if (spare_tiles_.empty()) {
    spare_tiles_.push_back(static_cast<TileIndex>(tiles_.size()));
    tiles_.emplace_back();
  }
  const TileIndex index = spare_tiles_.back();
  spare_tiles_.pop_back();
  tiles_[index].bucket = bucket;
  tiles_[index].parts = parts;
  by_bucket_[bucket].push_back(index);
  return index;
}

Seat Tiling::take_seat(SlotIndex slot, const Position& position) {
  const std::optional<Bucket> bucket = bucket_of(slot, position);
  if (!bucket) return {};
  const std::pair key{*bucket, (*entities_)[slot].parts};
  TileList& list = with_room_[key];
  if (list.empty()) list.push_back(add_tile(key.first, key.second));
  SharedTile& tile = tiles_[list.back()];
  const Seat seat{list.back(), static_cast<unsigned>(std::countr_one(tile.taken | tile.vacated))};
  tile.put(seat.index, *entities_, slot, position);
  tile.touched = frame_;
  if ((tile.taken | tile.vacated) == UINT64_MAX) list.pop_back();
  if (list.empty()) with_room_.erase(key);
  return seat;
}

void Tiling::find(const Bucket& bucket, IndexSet& found) const {
  const auto entry = by_bucket_.find(bucket);
  if (entry == by_bucket_.end()) return;
  for (const TileIndex tile : entry->second) found.add(tile);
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
      for (std::int64_t x = left; x <= right; ++x) find({space, x, y, phase}, found);
    }
  });
}

void Tiling::find_value(EntityId space, std::uint64_t value, std::uint32_t phase, IndexSet& found) const {
  find({space, static_cast<std::int64_t>(value), 0, phase, false}, found);
  find({{}, static_cast<std::int64_t>(value), 0, phase, true}, found);
}

}  // namespace shardless::gateway
