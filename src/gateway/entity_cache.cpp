#include "gateway/entity_cache.hpp"

#include "transport/ticket.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless::gateway {

using replication::masked_components;
using replication::personal_components;

namespace {

std::uint64_t read_word(const protocol::Quantiser& word, ByteReader& in) {
  return protocol::low_bits(protocol::unzigzag(in.count()), word.bits());
}

void update_is_plain(EntityCache::Outline& outline) {
  outline.is_plain = outline.fate == EntityCache::Fate::present && outline.is_placed &&
                     !outline.is_always_relevant && !outline.has_second_owner && !outline.is_oversized;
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

void EntityCache::apply(std::span<const TickDelta> tick_deltas) {
  for (const TickDelta& tick_delta : tick_deltas)
    std::ranges::copy_if(tick_delta.destroyed, std::back_inserter(destroyed_),
                         [&](EntityId id) { return find(id) != no_slot; });
  if (!tick_deltas.front().has_entities) return;

  ++frame_;
  const double per_tick = replication_schema_->options().teleport_distance;
  longest_move_ =
      (per_tick != 0 ? per_tick : replication_schema_->plan.world.reach) *
      static_cast<double>(tick_deltas.front().tick - std::exchange(tick_, tick_deltas.front().tick));
  for (const TickDelta& tick_delta : tick_deltas) {
    for (const Bytes& bytes : tick_delta.entities) {
      for (ByteReader in{bytes}; in.remaining() != 0;) read_entities(in);
    }
  }
  teleport_new_riders();
  for (const SlotIndex slot : resized_) check_size(slot);
  resized_.clear();
  for (const EntityId id : std::exchange(destroyed_, {})) release(find(id), Fate::destroyed);
  for (const TickDelta& tick_delta : tick_deltas) {
    for (const EntityId id : tick_delta.released) release(find(id), Fate::released);
  }
  if (!std::exchange(expects_all_, false)) return;
  for (SlotIndex slot = 0; slot < slots(); ++slot) release(slot, Fate::released);
}

void EntityCache::release(SlotIndex slot, Fate fate) {
  if (slot == no_slot || outlines_[slot].touched == frame_ || outlines_[slot].fate >= fate) return;
  list_avatar(slot, false);
  outlines_[slot].fate = fate;
  outlines_[slot].is_plain = false;
  make_urgent(slot);
  if (!std::exchange(details_[slot].is_listed_as_gone, true)) gone_.push_back(slot);
}

void EntityCache::make_urgent(SlotIndex slot) {
  if (!outlines_[slot].is_urgent) urgent_.push_back(slot);
  outlines_[slot].is_urgent = true;
}

void EntityCache::settle() {
  for (const SlotIndex slot : urgent_) outlines_[slot].is_urgent = outlines_[slot].has_teleported = false;
  urgent_.clear();
  teleport_origins_.clear();
  newly_oversized_.clear();
  std::erase_if(gone_, [&](SlotIndex slot) {
    const bool is_back = outlines_[slot].fate == Fate::present;
    if (!is_back && holders_[slot] != 0) return false;
    details_[slot].is_listed_as_gone = false;
    if (is_back) return true;
    by_id_.erase(ids_[slot].value);
    outlines_[slot] = {};
    details_[slot] = {std::pmr::vector<TrackedValue>{memory_}};
    vacant_.push_back(slot);
    return true;
  });
}

const EntityCache::Kind& EntityCache::kind_of(const ComponentSet& components) {
  std::unique_ptr<Kind>& kind = kinds_[components];
  if (kind) return *kind;
  kind = std::make_unique<Kind>(Kind{components});
  for (std::size_t wire = 0; wire < replication_schema_->components.size(); ++wire) {
    const bool has = replication_schema_->has_wire_component(components, wire);
    kind->first_tracks.push_back(has ? kind->tracks : Kind::absent);
    if (!has) continue;
    kind->tracks += static_cast<std::uint32_t>(replication_schema_->layout.components[wire].leaves.size());
    kind->parts |= replication_schema_->layout.own_parts(wire);
  }
  has_always_relevant_ = has_always_relevant_ || components.has(replication_schema_->always_component);
  return *kind;
}

SlotIndex EntityCache::slot_for(EntityId id) {
  const auto [entry, is_new] = by_id_.try_emplace(id.value);
  if (!is_new) return entry->second;
  if (vacant_.empty()) {
    vacant_.push_back(slots());
    outlines_.emplace_back();
    ids_.emplace_back();
    details_.push_back({std::pmr::vector<TrackedValue>{memory_}});
    holders_.push_back(0);
    changes_.resize(changes_.size() + replication_schema_->layout.parts.size());
  }
  entry->second = vacant_.back();
  vacant_.pop_back();
  ids_[entry->second] = id;
  return entry->second;
}

void EntityCache::list_avatar(SlotIndex slot, bool is_listed) {
  const Outline& outline = outlines_[slot];
  if (outline.fate != Fate::present || !outline.kind->components.has(avatar_component)) return;
  ++avatars_version_;
  if (is_listed) {
    avatars_.emplace(outline.owner, ids_[slot]);
  } else {
    avatars_.erase({outline.owner, ids_[slot]});
  }
}

void EntityCache::recast(SlotIndex slot, const Kind& kind, Owners owners) {
  Outline& outline = outlines_[slot];
  Details& details = details_[slot];
  list_avatar(slot, false);
  if (outline.kind != &kind) {
    std::pmr::vector<TrackedValue> recast_tracks(kind.tracks, memory_);
    for (std::size_t wire = 0; wire < kind.first_tracks.size() && outline.kind != nullptr; ++wire) {
      if (const TrackedValue* former = tracks(slot, wire);
          former != nullptr && kind.first_tracks[wire] != Kind::absent)
        std::copy_n(former, replication_schema_->layout.components[wire].leaves.size(),
                    recast_tracks.begin() + kind.first_tracks[wire]);
    }
    details.tracks = std::move(recast_tracks);
    outline.tracks = details.tracks.data();
    std::erase_if(details.blobs,
                  [&](const auto& blob) { return kind.first_tracks[blob.first.first] == Kind::absent; });
  }
  if (!kind.components.has(avatar_component)) {
    details.personal.reset();
  } else if (!details.personal || outline.kind != &kind) {
    // A row that changes its table is sent whole.
    details.personal = std::make_unique<Personal>();
  }
  outline.kind = &kind;
  outline.parts = kind.parts;
  outline.owner = owners.first;
  outline.has_second_owner = owners.second != UserId{};
  details.second_owner = owners.second;
  if (!kind.components.has(anchor_component)) details.ride.reset();
  outline.fate = Fate::present;
  outline.is_placed = kind.components.has(position_component);
  outline.is_always_relevant = kind.components.has(replication_schema_->always_component);
  update_is_plain(outline);
  list_avatar(slot, true);
  make_urgent(slot);
  resized_.push_back(slot);
}

std::size_t EntityCache::packed_size(SlotIndex slot, PartMask parts) const {
  constexpr std::size_t headings = 64;
  constexpr std::size_t longest_word = 10;
  std::size_t size = headings;
  protocol::each_part(parts & outlines_[slot].parts, [&](unsigned part) {
    size += longest_word * replication_schema_->layout.parts[part].leaves.size();
  });
  for (const auto& [place, blob] : details_[slot].blobs) {
    const protocol::Leaf& leaf = replication_schema_->layout.components[place.first].leaves[place.second];
    if (leaf.audience != Audience::nobody && ((parts >> leaf.part) & 1U) != 0) size += blob.bytes.size();
  }
  return size;
}

void EntityCache::check_size(SlotIndex slot) {
  Outline& outline = outlines_[slot];
  const bool is_oversized = packed_size(slot, outline.parts) > transport::max_engine_message;
  if (is_oversized == outline.is_oversized) return;
  outline.is_oversized = is_oversized;
  update_is_plain(outline);
  make_urgent(slot);
  if (is_oversized) newly_oversized_.push_back(slot);
}

void EntityCache::read_owners(SlotIndex slot, const Kind& kind, ByteReader& in) {
  Owners owners{UserId{in.count()}, {}};
  if (kind.components.has(avatar_component) && kind.components.has(replication_schema_->owner_component))
    owners.second = {in.count()};
  if (owners.second == owners.first) owners.second = {};
  const Outline& outline = outlines_[slot];
  if (outline.kind != &kind || Owners{outline.owner, second_owner(slot)} != owners ||
      outline.fate != Fate::present)
    recast(slot, kind, owners);
}

void EntityCache::read_entities(ByteReader& in) {
  const Kind& kind = kind_of(decode_components(replication_schema_->plan.components, in));
  const ComponentSet included = decode_components(replication_schema_->plan.components, in) & kind.components;
  const ComponentSet personal = personal_components(*replication_schema_, kind.components) & included;
  absl::InlinedVector<std::size_t, 16> wires;
  for (std::size_t wire = 0; wire < replication_schema_->components.size(); ++wire) {
    if (included.has(replication_schema_->components[wire]) && kind.first_tracks[wire] != Kind::absent)
      wires.push_back(wire);
  }
  const bool has_count = kind.components.has(replication_schema_->teleports_component);
  const bool rides = kind.components.has(anchor_component);
  arriving_.resize(in.length());
  for (SlotIndex& slot : arriving_) {
    slot = slot_for(decode<EntityId>(in));
    fetch_ahead(&outlines_[slot]);
  }
  for (std::size_t row = 0; row < arriving_.size(); ++row) {
    if (constexpr std::size_t ahead = 4; row + ahead < arriving_.size()) fetch_values(arriving_[row + ahead]);
    const SlotIndex slot = arriving_[row];
    read_owners(slot, kind, in);
    Outline& outline = outlines_[slot];
    const DVec2 former_place = outline.position.xy();
    const std::uint8_t count = has_count ? in.number<std::uint8_t>() : 0;
    bool has_teleported = std::exchange(outline.teleports, count) != count && has_count;
    const std::uint64_t mask = in.count();
    for (std::size_t index = 0; index < wires.size(); ++index) {
      if (index < masked_components && ((mask >> index) & 1U) == 0) continue;
      if (wires[index] == 0) {
        has_teleported |= read_position(slot, in);
      } else {
        read_component(slot, wires[index], in);
      }
    }
    if (rides) has_teleported |= read_ride(slot, former_place, in);
    if (has_teleported) note_teleport(slot, former_place);
    personal.each([&](TypeIndex component) {
      read_personal(*details_[slot].personal, component, in.raw(in.length()));
    });
    outline.touched = frame_;
  }
}

void EntityCache::set(SlotIndex slot, std::size_t component, std::size_t leaf, std::uint64_t value) {
  const protocol::Leaf& described = replication_schema_->layout.components[component].leaves[leaf];
  TrackedValue& track = outlines_[slot].tracks[outlines_[slot].kind->first_tracks[component] + leaf];
  if (track.changed() == 0) {
    track = {value, frame_};
  } else if (!track.set(value, described.word() != nullptr ? described.word()->bits() : 64, frame_)) {
    return;
  }
  if (described.audience != Audience::nobody)
    changes_[(slot * replication_schema_->layout.parts.size()) + described.part] = frame_;
}

void EntityCache::read_component(SlotIndex slot, std::size_t component, ByteReader& in) {
  const std::vector<protocol::Leaf>& leaves = replication_schema_->layout.components[component].leaves;
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    if (const protocol::Quantiser* word = leaves[leaf].word()) {
      set(slot, component, leaf, read_word(*word, in));
      continue;
    }
    const std::uint64_t bits = in.count();
    const ByteView bytes = in.raw((bits / 8) + (bits % 8 != 0 ? 1 : 0));
    set(slot, component, leaf, content_hash(bytes));
    if (tracks(slot, component)[leaf].changed() != frame_) continue;
    details_[slot].blobs[{component, leaf}] = {{bytes.begin(), bytes.end()}, bits};
    if (resized_.empty() || resized_.back() != slot) resized_.push_back(slot);
  }
}

bool EntityCache::read_position(SlotIndex slot, ByteReader& in) {
  const std::vector<protocol::Leaf>& leaves = replication_schema_->layout.components.front().leaves;
  Position position;
  for (int axis = 0; axis < 3; ++axis) {
    const protocol::Quantiser& word = *leaves[axis].word();
    const std::uint64_t value = read_word(word, in);
    position[axis] = word.value_of(value);
    set(slot, 0, axis, value);
  }
  const Position former = std::exchange(outlines_[slot].position, position);
  if (tracks(slot, 0)[protocol::teleport_word].changed() != 0) return is_teleport(former, position);
  set(slot, 0, protocol::teleport_word, 0);
  return false;
}

void EntityCache::read_personal(Personal& personal, TypeIndex component, ByteView bytes) {
  if (component == orientation_component) {
    personal.facing =
        replication_schema_->direction(x_axis_of(decode<Orientation>(bytes))).value_or(Personal{}.facing);
  } else if (component == subscriptions_component) {
    personal.subscriptions = decode<Subscriptions>(bytes);
  } else if (!std::ranges::equal(bytes, personal.interest)) {
    personal.interest.assign(bytes.begin(), bytes.end());
    personal.interest_version = ++interest_versions_;
  }
}

}  // namespace shardless::gateway
