#include "gateway/entity_cache.hpp"

#include "transport/ticket.hpp"

#include <absl/container/flat_hash_set.h>

namespace shardless::gateway {

SlotIndex EntityCache::find(EntityId id) const {
  const auto found = by_id_.find(id.value);
  return found == by_id_.end() ? no_slot : found->second;
}

SlotIndex EntityCache::avatar_of(UserId user) const {
  const auto found = avatars_.lower_bound({user, {}});
  return found != avatars_.end() && found->first == user ? find(found->second) : no_slot;
}

void EntityCache::apply(std::span<const TickDelta> deltas) {
  for (const TickDelta& delta : deltas)
    std::ranges::copy_if(delta.destroyed, std::back_inserter(destroyed_),
                         [&](EntityId id) { return find(id) != no_slot; });
  if (!deltas.front().has_entities) return;

  ++frame_;
  const double per_tick = schema_->options().teleport_distance;
  longest_move_ = (per_tick != 0 ? per_tick : schema_->plan.world.reach) *
                  static_cast<double>(deltas.front().tick - std::exchange(tick_, deltas.front().tick));
  for (const TickDelta& delta : deltas) {
    for (const Bytes& bytes : delta.entities) {
      for (ByteReader in{bytes}; in.remaining() != 0;) read_entities(in);
    }
  }
  teleport_new_riders();
  std::ranges::stable_sort(space_changes_, {}, &SpaceChange::former);
  for (const SlotIndex slot : resized_) check_size(slot);
  resized_.clear();
  for (const EntityId id : std::exchange(destroyed_, {})) release(find(id), State::destroyed);
  for (const TickDelta& delta : deltas) {
    for (const EntityId id : delta.released) release(find(id), State::released);
  }
  if (!std::exchange(expects_all_, false)) return;
  for (SlotIndex slot = 0; slot < slots(); ++slot) release(slot, State::released);
}

void EntityCache::release(SlotIndex slot, State state) {
  if (slot == no_slot || entries_[slot].touched == frame_ || entries_[slot].state >= state) return;
  list_avatar(slot, false);
  entries_[slot].state = state;
  make_urgent(slot);
  if (!std::exchange(details_[slot].is_listed_as_gone, true)) gone_.push_back(slot);
}

void EntityCache::make_urgent(SlotIndex slot) {
  if (!entries_[slot].is_urgent) urgent_.push_back(slot);
  entries_[slot].is_urgent = true;
}

void EntityCache::end_frame() {
  for (const SlotIndex slot : urgent_) entries_[slot].is_urgent = entries_[slot].has_teleported = false;
  urgent_.clear();
  teleport_origins_.clear();
  newly_oversized_.clear();
  space_changes_.clear();
  newly_confined_.clear();
  std::erase_if(gone_, [&](SlotIndex slot) {
    const bool is_back = entries_[slot].state == State::present;
    if (!is_back && pin_counts_[slot] != 0) return false;
    details_[slot].is_listed_as_gone = false;
    if (is_back) return true;
    by_id_.erase(ids_[slot].value);
    entries_[slot] = {};
    details_[slot] = {std::pmr::vector<TrackedValue>{memory_}};
    vacant_.push_back(slot);
    return true;
  });
}

void EntityCache::drop_unused_archetypes() {
  absl::flat_hash_set<const Archetype*> used;
  for (const Entry& entry : entries_) used.insert(entry.archetype);
  absl::erase_if(archetypes_, [&](const auto& known) { return !used.contains(known.second.get()); });
}

const EntityCache::Archetype& EntityCache::archetype_of(const ComponentSet& components) {
  // At least half of them are then unused, which pays for the search.
  if (archetypes_.size() > (2 * entries_.size()) + 64) drop_unused_archetypes();
  std::unique_ptr<Archetype>& archetype = archetypes_[components];
  if (archetype) return *archetype;
  archetype = std::make_unique<Archetype>(Archetype{components});
  for (std::size_t wire = 0; wire < schema_->components.size(); ++wire) {
    const bool has = schema_->has_wire_component(components, wire);
    archetype->first_values.push_back(has ? archetype->value_count : Archetype::absent);
    if (!has) continue;
    archetype->value_count += static_cast<std::uint32_t>(schema_->layout.components[wire].leaves.size());
    archetype->parts |= schema_->layout.own_parts(wire);
  }
  has_always_relevant_ = has_always_relevant_ || components.has(schema_->always_component);
  return *archetype;
}

SlotIndex EntityCache::slot_for(EntityId id) {
  const auto [entry, is_new] = by_id_.try_emplace(id.value);
  if (!is_new) return entry->second;
  if (vacant_.empty()) {
    vacant_.push_back(slots());
    entries_.emplace_back();
    ids_.emplace_back();
    spaces_.emplace_back();
    details_.push_back({std::pmr::vector<TrackedValue>{memory_}});
    pin_counts_.push_back(0);
    changes_.resize(changes_.size() + schema_->layout.parts.size());
  }
  entry->second = vacant_.back();
  vacant_.pop_back();
  ids_[entry->second] = id;
  return entry->second;
}

void EntityCache::list_avatar(SlotIndex slot, bool is_listed) {
  const Entry& entry = entries_[slot];
  if (entry.state != State::present || !entry.archetype->components.has(avatar_component)) return;
  ++avatars_version_;
  if (is_listed) {
    avatars_.emplace(entry.owner, ids_[slot]);
  } else {
    avatars_.erase({entry.owner, ids_[slot]});
  }
}

void EntityCache::set_archetype(SlotIndex slot, const Archetype& archetype, Owners owners) {
  Entry& entry = entries_[slot];
  Details& details = details_[slot];
  list_avatar(slot, false);
  if (entry.archetype != &archetype) {
    std::pmr::vector<TrackedValue> new_values(archetype.value_count, memory_);
    for (std::size_t wire = 0; wire < archetype.first_values.size() && entry.archetype != nullptr; ++wire) {
      if (const TrackedValue* former = leaf_values(slot, wire);
          former != nullptr && archetype.first_values[wire] != Archetype::absent)
        std::copy_n(former, schema_->layout.components[wire].leaves.size(),
                    new_values.begin() + archetype.first_values[wire]);
    }
    details.leaf_values = std::move(new_values);
    entry.leaf_values = details.leaf_values.data();
    std::erase_if(details.blobs, [&](const auto& blob) {
      return archetype.first_values[blob.first.first] == Archetype::absent;
    });
  }
  if (!archetype.components.has(avatar_component)) {
    details.avatar_data.reset();
  } else if (!details.avatar_data || entry.archetype != &archetype) {
    // A row that changes its table is sent whole.
    details.avatar_data = std::make_unique<AvatarData>();
  }
  entry.archetype = &archetype;
  entry.parts = archetype.parts;
  entry.owner = owners.first;
  entry.has_second_owner = owners.second != UserId{};
  details.second_owner = owners.second;
  if (!archetype.components.has(anchor_component)) details.attachment.reset();
  entry.state = State::present;
  if (entry.touched != 0 && is_in_all_spaces(slot) && archetype.components.has(position_component))
    newly_confined_.push_back(slot);
  entry.is_placed = archetype.components.has(position_component);
  entry.is_always_relevant = archetype.components.has(schema_->always_component);
  list_avatar(slot, true);
  make_urgent(slot);
  resized_.push_back(slot);
}

std::size_t EntityCache::packed_size(SlotIndex slot, PartMask parts) const {
  constexpr std::size_t headers = 64;
  constexpr std::size_t longest_word = 10;
  std::size_t size = headers;
  protocol::each_part(parts & entries_[slot].parts, [&](unsigned part) {
    size += longest_word * schema_->layout.parts[part].leaves.size();
  });
  for (const auto& [place, blob] : details_[slot].blobs) {
    const protocol::Leaf& leaf = schema_->layout.components[place.first].leaves[place.second];
    if (leaf.audience != Audience::nobody && ((parts >> leaf.part) & 1U) != 0) size += blob.bytes.size();
  }
  return size;
}

void EntityCache::check_size(SlotIndex slot) {
  Entry& entry = entries_[slot];
  const bool is_oversized = packed_size(slot, entry.parts) > transport::max_engine_message;
  if (is_oversized == entry.is_oversized) return;
  entry.is_oversized = is_oversized;
  make_urgent(slot);
  if (is_oversized) newly_oversized_.push_back(slot);
}

}  // namespace shardless::gateway
