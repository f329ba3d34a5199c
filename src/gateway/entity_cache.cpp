#include "gateway/entity_cache.hpp"

#include "transport/ticket.hpp"

#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

namespace shardless::gateway {

using replication::masked_components;
using replication::personal_components;

namespace {

std::uint64_t read_word(const protocol::Quantiser& quantiser, ByteReader& in) {
  return protocol::low_bits(protocol::unzigzag(in.count()), quantiser.bits());
}

void update_is_plain(EntityCache::Entry& entry) {
  entry.is_plain = entry.state == EntityCache::State::present && entry.is_placed &&
                   !entry.has_changed_space && !entry.is_always_relevant && !entry.has_second_owner &&
                   !entry.is_oversized;
}

/// Its x axis, though it may not have a length of one.
DVec3 x_axis_of(const Orientation& orientation) {
  const DVec3 v{orientation.xyz};
  const double w = orientation.w;
  return {(w * w) + (v.x * v.x) - (v.y * v.y) - (v.z * v.z), 2 * ((v.x * v.y) + (w * v.z)),
          2 * ((v.x * v.z) - (w * v.y))};
}

}  // namespace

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
  entries_[slot].is_plain = false;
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
  for (const SpaceChange& change : std::exchange(space_changes_, {})) {
    entries_[change.slot].has_changed_space = false;
    update_is_plain(entries_[change.slot]);
  }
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
  entry.is_placed = archetype.components.has(position_component);
  entry.is_always_relevant = archetype.components.has(schema_->always_component);
  update_is_plain(entry);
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
  update_is_plain(entry);
  make_urgent(slot);
  if (is_oversized) newly_oversized_.push_back(slot);
}

void EntityCache::read_owners(SlotIndex slot, const Archetype& archetype, ByteReader& in) {
  Owners owners{UserId{in.count()}, {}};
  if (archetype.components.has(avatar_component) && archetype.components.has(schema_->owner_component))
    owners.second = {in.count()};
  if (owners.second == owners.first) owners.second = {};
  const Entry& entry = entries_[slot];
  if (entry.archetype != &archetype || Owners{entry.owner, second_owner(slot)} != owners ||
      entry.state != State::present)
    set_archetype(slot, archetype, owners);
}

void EntityCache::read_entities(ByteReader& in) {
  const Archetype& archetype = archetype_of(decode_components(schema_->plan.components, in));
  const ComponentSet included = decode_components(schema_->plan.components, in) & archetype.components;
  const ComponentSet for_avatar = personal_components(*schema_, archetype.components) & included;
  absl::InlinedVector<std::size_t, 16> wires;
  for (std::size_t wire = 0; wire < schema_->components.size(); ++wire) {
    if (included.has(schema_->components[wire]) && archetype.first_values[wire] != Archetype::absent)
      wires.push_back(wire);
  }
  const bool has_count = archetype.components.has(schema_->teleports_component);
  const bool is_attached = archetype.components.has(anchor_component);
  const bool names_spaces = included.has(in_space_component);
  // Rows that name none have stayed in theirs, unless they lack `InSpace`.
  const bool keeps_space = !names_spaces && archetype.components.has(in_space_component);
  const bool stands_for_space = replication::stands_for_space(archetype.components);
  EntityId space;
  arriving_.resize(in.length());
  for (SlotIndex& slot : arriving_) {
    slot = slot_for(decode<EntityId>(in));
    prefetch_memory(&entries_[slot]);
  }
  for (std::size_t row = 0; row < arriving_.size(); ++row) {
    constexpr std::size_t ahead = 4;
    prefetch_values(arriving_[std::min(row + ahead, arriving_.size() - 1)]);
    const SlotIndex slot = arriving_[row];
    read_owners(slot, archetype, in);
    Entry& entry = entries_[slot];
    const DVec2 former_place = entry.position.xy();
    if (names_spaces && decode<bool>(in)) space = decode<EntityId>(in);
    if (stands_for_space) space = ids_[slot];
    bool has_teleported = !keeps_space && space != space_of(slot) && set_space(slot, space);
    const std::uint8_t count = has_count ? in.number<std::uint8_t>() : 0;
    has_teleported |= std::exchange(entry.teleports, count) != count && has_count;
    const std::uint64_t mask = in.count();
    for (std::size_t index = 0; index < wires.size(); ++index) {
      if (index < masked_components && ((mask >> index) & 1U) == 0) continue;
      if (wires[index] == 0) {
        has_teleported |= read_position(slot, in);
      } else {
        read_component(slot, wires[index], in);
      }
    }
    if (is_attached) has_teleported |= read_attachment(slot, former_place, in);
    if (has_teleported) note_teleport(slot, former_place);
    for_avatar.each([&](TypeIndex component) {
      read_avatar_data(*details_[slot].avatar_data, component, in.raw(in.length()));
    });
    entry.touched = frame_;
  }
}

void EntityCache::set(SlotIndex slot, std::size_t component, std::size_t leaf, std::uint64_t value) {
  const protocol::Leaf& leaf_layout = schema_->layout.components[component].leaves[leaf];
  TrackedValue& tracked =
      entries_[slot].leaf_values[entries_[slot].archetype->first_values[component] + leaf];
  if (tracked.changed() == 0) {
    tracked = {value, frame_};
  } else if (!tracked.set(value, leaf_layout.quantiser() != nullptr ? leaf_layout.quantiser()->bits() : 64,
                          frame_)) {
    return;
  }
  if (leaf_layout.audience != Audience::nobody)
    changes_[(slot * schema_->layout.parts.size()) + leaf_layout.part] = frame_;
}

void EntityCache::read_component(SlotIndex slot, std::size_t component, ByteReader& in) {
  const std::vector<protocol::Leaf>& leaves = schema_->layout.components[component].leaves;
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    if (const protocol::Quantiser* quantiser = leaves[leaf].quantiser()) {
      set(slot, component, leaf, read_word(*quantiser, in));
      continue;
    }
    const std::uint64_t bits = in.count();
    const ByteView bytes = in.raw((bits / 8) + (bits % 8 != 0 ? 1 : 0));
    set(slot, component, leaf, content_hash(bytes));
    if (leaf_values(slot, component)[leaf].changed() != frame_) continue;
    details_[slot].blobs[{component, leaf}] = {{bytes.begin(), bytes.end()}, bits};
    if (resized_.empty() || resized_.back() != slot) resized_.push_back(slot);
  }
}

bool EntityCache::read_position(SlotIndex slot, ByteReader& in) {
  const std::vector<protocol::Leaf>& leaves = schema_->layout.components.front().leaves;
  Position position;
  for (int axis = 0; axis < 3; ++axis) {
    const protocol::Quantiser& quantiser = *leaves[axis].quantiser();
    const std::uint64_t value = read_word(quantiser, in);
    position[axis] = quantiser.value_of(value);
    set(slot, 0, axis, value);
  }
  const Position former = std::exchange(entries_[slot].position, position);
  if (leaf_values(slot, 0)[protocol::teleports_leaf].changed() != 0) return is_teleport(former, position);
  set(slot, 0, protocol::teleports_leaf, 0);
  return false;
}

void EntityCache::read_avatar_data(AvatarData& avatar_data, TypeIndex component, ByteView bytes) {
  if (component == orientation_component) {
    avatar_data.facing =
        schema_->direction(x_axis_of(decode<Orientation>(bytes))).value_or(AvatarData{}.facing);
  } else if (component == subscriptions_component) {
    avatar_data.subscriptions = decode<Subscriptions>(bytes);
  } else if (!std::ranges::equal(bytes, avatar_data.interest)) {
    avatar_data.interest.assign(bytes.begin(), bytes.end());
    avatar_data.interest_version = ++interest_versions_;
  }
}

}  // namespace shardless::gateway
