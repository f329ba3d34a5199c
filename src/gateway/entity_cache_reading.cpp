// The calls of `EntityCache` that read what `write_entities` wrote, column by column.

#include "gateway/entity_cache.hpp"

#include "replication/integer_columns.hpp"

#include <numeric>

namespace shardless::gateway {
namespace {

using replication::batch_rows;
using replication::read_integers;
using BatchWords = std::array<std::uint64_t, batch_rows>;

/// Its x axis, though it may not have a length of one.
DVec3 x_axis_of(const Orientation& orientation) {
  const DVec3 v{orientation.xyz};
  const double w = orientation.w;
  return {(w * w) + (v.x * v.x) - (v.y * v.y) - (v.z * v.z), 2 * ((v.x * v.y) + (w * v.z)),
          2 * ((v.x * v.z) - (w * v.y))};
}

/// Which of a batch's rows have a value in a column.
std::span<const std::uint8_t> read_places(ByteReader& in, std::size_t rows, std::span<std::uint8_t> room) {
  const std::size_t count = in.number<std::uint8_t>();
  if (count > rows) throw InputError("damaged data: a column has more rows than its batch");
  const std::span places = room.first(count);
  if (count == rows) {
    std::iota(places.begin(), places.end(), 0);
    return places;
  }
  for (std::uint8_t& place : places) {
    place = in.number<std::uint8_t>();
    if (place >= rows) throw InputError("damaged data: a column names a row beyond its batch");
  }
  return places;
}

}  // namespace

void EntityCache::read_entities(ByteReader& in) {
  const Archetype& archetype = archetype_of(decode_components(schema_->plan.components, in));
  const ComponentSet included = decode_components(schema_->plan.components, in) & archetype.components;
  read_ids(in);
  read_owners(archetype, in);
  read_spaces(archetype.components, included.has(in_space_component), in);
  read_teleports(archetype.components.has(schema_->teleports_component), in);
  for (std::size_t wire = 0; wire < schema_->components.size(); ++wire) {
    if (included.has(schema_->components[wire]) && archetype.first_values[wire] != Archetype::absent)
      read_component(archetype, wire, in);
  }
  (replication::personal_components(*schema_, archetype.components) & included)
      .each([&](TypeIndex component) {
        for (const Arrival& arrival : arrivals_)
          prefetch_memory(details_[arrival.slot].avatar_data.get(), sizeof(AvatarData));
        for (const Arrival& arrival : arrivals_)
          read_avatar_data(*details_[arrival.slot].avatar_data, component, in.raw(in.length()));
      });
  const bool is_attached = archetype.components.has(anchor_component);
  for (auto [slot, has_teleported, former_position] : arrivals_) {
    if (is_attached) has_teleported |= read_attachment(slot, former_position.xy(), in);
    if (has_teleported) note_teleport(slot, former_position.xy());
    entries_[slot].touched = frame_;
  }
}

void EntityCache::read_ids(ByteReader& in) {
  const std::size_t count = in.number<std::uint8_t>();
  if (count == 0 || count > batch_rows) throw InputError("damaged data: a batch has no or too many entities");
  BatchWords room;
  const std::span ids = std::span{room}.first(count);
  for (std::uint64_t& id : ids) {
    id = in.number<std::uint64_t>();
    by_id_.prefetch(id);
  }
  arrivals_.resize(count);
  for (std::size_t row = 0; row < count; ++row) {
    arrivals_[row].slot = slot_for({ids[row]});
    prefetch_memory(&entries_[arrivals_[row].slot]);
  }
}

void EntityCache::read_owners(const Archetype& archetype, ByteReader& in) {
  BatchWords first;
  BatchWords second{};
  read_integers(in, 64, std::span{first}.first(arrivals_.size()));
  if (archetype.components.has(avatar_component) && archetype.components.has(schema_->owner_component))
    read_integers(in, 64, std::span{second}.first(arrivals_.size()));
  for (std::size_t row = 0; row < arrivals_.size(); ++row) {
    const SlotIndex slot = arrivals_[row].slot;
    const Owners owners{UserId{first[row]}, UserId{second[row] != first[row] ? second[row] : 0}};
    const Entry& entry = entries_[slot];
    if (entry.archetype != &archetype || Owners{entry.owner, second_owner(slot)} != owners ||
        entry.state != State::present)
      set_archetype(slot, archetype, owners);
    prefetch_values(slot);
    arrivals_[row] = {slot, false, entry.position};
  }
}

void EntityCache::read_spaces(const ComponentSet& components, bool are_named, ByteReader& in) {
  // Rows that name none have stayed in theirs, unless they lack `InSpace`.
  if (!are_named && components.has(in_space_component)) return;
  const bool stands_for_space = replication::stands_for_space(components);
  EntityId space;
  for (Arrival& arrival : arrivals_) {
    if (are_named && decode<bool>(in)) space = decode<EntityId>(in);
    if (stands_for_space) space = ids_[arrival.slot];
    if (space != space_of(arrival.slot)) arrival.has_teleported |= set_space(arrival.slot, space);
  }
}

void EntityCache::read_teleports(bool are_counted, ByteReader& in) {
  for (Arrival& arrival : arrivals_) {
    const std::uint8_t count = are_counted ? in.number<std::uint8_t>() : 0;
    arrival.has_teleported |= std::exchange(entries_[arrival.slot].teleports, count) != count && are_counted;
  }
}

void EntityCache::read_component(const Archetype& archetype, std::size_t component, ByteReader& in) {
  std::array<std::uint8_t, batch_rows> room;
  const Places places = read_places(in, arrivals_.size(), room);
  if (places.empty()) return;
  const std::span leaves = replication::published_leaves(*schema_, component);
  for (std::size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    const protocol::Quantiser* quantiser = leaves[leaf].quantiser();
    if (quantiser == nullptr) {
      for (const std::uint8_t place : places) read_blob(arrivals_[place].slot, component, leaf, in);
      continue;
    }
    BatchWords words;
    read_integers(in, quantiser->bits(), std::span{words}.first(places.size()));
    const LeafAddress address = address_of(archetype, component, leaf);
    for (std::size_t index = 0; index < places.size(); ++index)
      set(arrivals_[places[index]].slot, address, words[index]);
    for (std::size_t index = 0; component == 0 && index < places.size(); ++index)
      entries_[arrivals_[places[index]].slot].position[static_cast<int>(leaf)] =
          quantiser->value_of(words[index]);
  }
  if (component == 0) note_moves(archetype, places);
}

void EntityCache::read_blob(SlotIndex slot, std::size_t component, std::size_t leaf, ByteReader& in) {
  const std::uint64_t bits = in.count();
  const ByteView bytes = in.raw((bits / 8) + (bits % 8 != 0 ? 1 : 0));
  set(slot, address_of(*entries_[slot].archetype, component, leaf), content_hash(bytes));
  if (leaf_values(slot, component)[leaf].changed() != frame_) return;
  details_[slot].blobs[{component, leaf}] = {{bytes.begin(), bytes.end()}, bits};
  resized_.push_back(slot);
}

void EntityCache::note_moves(const Archetype& archetype, Places places) {
  const LeafAddress teleports = address_of(archetype, 0, protocol::teleports_leaf);
  for (const std::uint8_t place : places) {
    Arrival& arrival = arrivals_[place];
    const Entry& entry = entries_[arrival.slot];
    if (entry.leaf_values[teleports.value].changed() == 0) {
      set(arrival.slot, teleports, 0);
    } else {
      arrival.has_teleported |= is_teleport(arrival.former_position, entry.position);
    }
  }
}

EntityCache::LeafAddress EntityCache::address_of(const Archetype& archetype, std::size_t component,
                                                 std::size_t leaf) const {
  const protocol::Leaf& layout = schema_->layout.components[component].leaves[leaf];
  return {.value = archetype.first_values[component] + leaf,
          .bits = layout.quantiser() != nullptr ? layout.quantiser()->bits() : 64,
          .parts = layout.audience != Audience::nobody ? schema_->layout.parts.size() : 0,
          .part = layout.part};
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
