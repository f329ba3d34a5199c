#pragma once

#include "base/system/prefetch.hpp"
#include "gateway/tracked_value.hpp"
#include "replication/entity_writing.hpp"
#include "replication/gateway_messages.hpp"

#include <absl/container/flat_hash_set.h>

#include <atomic>
#include <memory_resource>

namespace shardless::gateway {

using protocol::PartMask;
using replication::AttachmentChain;
using replication::Owners;
using replication::ReplicationSchema;
using replication::TickDelta;

/// An entity's place in the entity cache. It also decides in which ticks the entity is due.
using SlotIndex = std::uint32_t;
inline constexpr SlotIndex no_slot = UINT32_MAX;

/// A gateway's quantised copy of the entities that its clients may see.
class EntityCache {
 public:
  enum class State : std::uint8_t { present, released, destroyed, vacant };

  /// What entities with the same components share.
  struct Archetype {
    static constexpr std::uint32_t absent = UINT32_MAX;

    ComponentSet components;
    PartMask parts = 0;
    /// By wire component.
    std::vector<std::uint32_t> first_values{};
    std::uint32_t value_count = 0;
  };

  /// What every client reads of an entity, in one cache line.
  struct alignas(64) Entry {
    Position position{};
    PartMask parts = 0;
    /// The first of its `Owners`.
    UserId owner{};
    const Archetype* archetype = nullptr;
    /// As many as the archetype has.
    TrackedValue* leaf_values = nullptr;
    FrameNumber touched = 0;
    State state = State::vacant;
    /// The entity's own count.
    std::uint8_t teleports = 0;
    /// These two hold until `end_frame`.
    bool is_urgent : 1 = false;
    bool has_teleported : 1 = false;
    bool is_placed : 1 = false;
    bool is_in_space : 1 = false;
    bool is_always_relevant : 1 = false;
    bool has_second_owner : 1 = false;
    /// Whether all its parts together are too large to send.
    bool is_oversized : 1 = false;
  };

  /// Where an entity was before a teleport.
  struct Origin {
    DVec2 place;
    SlotIndex slot;
  };

  /// The space that an entity has left.
  struct SpaceChange {
    EntityId former;
    SlotIndex slot;
  };

  struct AvatarData {
    /// Encoded. Empty if the avatar has none.
    Bytes interest{};
    /// Differs whenever that does, also between avatars.
    std::uint64_t interest_version = 0;
    Subscriptions subscriptions{};
    DVec3 facing{1, 0, 0};
  };

  struct Blob {
    Bytes bytes;
    std::size_t bits = 0;
  };

  EntityCache(const ReplicationSchema& schema, std::pmr::memory_resource& memory)
      : schema_(&schema), memory_(&memory) {}

  /// Takes all deltas of one tick. After `expect_all`, whatever the first with entities leave out has gone.
  void apply(std::span<const TickDelta> deltas);
  void expect_all() { expects_all_ = true; }
  /// Once all clients have looked at the frame.
  void end_frame();

  FrameNumber frame() const { return frame_; }
  std::size_t size() const { return by_id_.size(); }
  SlotIndex slots() const { return static_cast<SlotIndex>(entries_.size()); }
  const Entry& operator[](SlotIndex slot) const { return entries_[slot]; }
  EntityId id(SlotIndex slot) const { return ids_[slot]; }
  SlotIndex find(EntityId id) const;
  /// Of several, the one with the lowest id.
  SlotIndex avatar_of(UserId user) const;
  /// Changes whenever `avatar_of` may have.
  std::uint64_t avatars_version() const { return avatars_version_; }
  /// Changes whenever an avatar gets another interest.
  std::uint64_t interests_version() const { return interest_versions_; }
  bool has_always_relevant() const { return has_always_relevant_; }
  /// Those that have come, gone, teleported, or changed their archetype, owners, space or `is_oversized`
  /// since `end_frame`.
  std::span<const SlotIndex> urgent() const { return urgent_; }
  /// Both are since `end_frame` too.
  std::span<const Origin> teleport_origins() const { return teleport_origins_; }
  std::span<const SlotIndex> newly_oversized() const { return newly_oversized_; }
  /// Those that have left that space since `end_frame`.
  std::span<const SpaceChange> changes_from(EntityId space) const {
    return std::ranges::equal_range(space_changes_, space, {}, &SpaceChange::former);
  }
  /// Those that were seen from all spaces until then.
  std::span<const SlotIndex> newly_confined() const { return newly_confined_; }

  EntityId space_of(SlotIndex slot) const { return entries_[slot].is_in_space ? spaces_[slot] : EntityId{}; }
  /// An entity of the open world without a position is seen from all spaces.
  bool is_in_all_spaces(SlotIndex slot) const {
    return !entries_[slot].is_in_space && !entries_[slot].is_placed;
  }
  bool is_seen_from(EntityId space, SlotIndex slot) const {
    return space_of(slot) == space || is_in_all_spaces(slot);
  }
  UserId second_owner(SlotIndex slot) const {
    return entries_[slot].has_second_owner ? details_[slot].second_owner : UserId{};
  }
  bool is_owned_by(SlotIndex slot, UserId user) const {
    return entries_[slot].owner == user || second_owner(slot) == user;
  }
  /// An upper bound, in bytes, for a message with those of these parts that it has.
  std::size_t packed_size(SlotIndex slot, PartMask parts) const;

  /// By part, the frame of its last change.
  const FrameNumber* changes(SlotIndex slot) const { return &changes_[slot * schema_->layout.parts.size()]; }
  /// By leaf, or null if the entity lacks the wire component. A blob's value is its hash.
  const TrackedValue* leaf_values(SlotIndex slot, std::size_t component) const {
    const std::uint32_t first = entries_[slot].archetype->first_values[component];
    return first == Archetype::absent ? nullptr : entries_[slot].leaf_values + first;
  }
  /// Brings its changes and its first values into the CPU's cache.
  void prefetch_values(SlotIndex slot) const {
    prefetch_memory(changes(slot));
    prefetch_memory(entries_[slot].leaf_values, 3 * cache_line);
  }
  const Blob& blob(SlotIndex slot, std::size_t component, std::size_t leaf) const {
    return details_[slot].blobs.at({component, leaf});
  }
  /// Only for an avatar.
  const AvatarData& avatar_data(SlotIndex slot) const { return *details_[slot].avatar_data; }

  /// A slot is not used again while it is pinned by a client. Threads may call these at the same time.
  void pin(SlotIndex slot) const {
    std::atomic_ref{pin_counts_[slot]}.fetch_add(1, std::memory_order_relaxed);
  }
  void unpin(SlotIndex slot) const {
    std::atomic_ref{pin_counts_[slot]}.fetch_sub(1, std::memory_order_relaxed);
  }

 private:
  struct Details {
    std::pmr::vector<TrackedValue> leaf_values;
    std::map<std::pair<std::size_t, std::size_t>, Blob> blobs{};
    std::unique_ptr<AvatarData> avatar_data{};
    std::unique_ptr<AttachmentChain> attachment{};
    UserId second_owner{};
    bool is_listed_as_gone = false;
  };

  /// An entity of the batch that is being read.
  struct Arrival {
    SlotIndex slot = no_slot;
    bool has_teleported = false;
    Position former_position{};
  };
  /// Into `arrivals_`.
  using Places = std::span<const std::uint8_t>;

  /// Where the entities of one archetype keep one leaf.
  struct LeafAddress {
    std::size_t value;
    unsigned bits;
    /// How many the layout has, or 0 if the leaf is in none.
    std::size_t parts;
    unsigned part;
  };

  void drop_unused_archetypes();
  const Archetype& archetype_of(const ComponentSet& components);
  SlotIndex slot_for(EntityId id);
  void read_entities(ByteReader& in);
  void read_ids(ByteReader& in);
  void read_owners(const Archetype& archetype, ByteReader& in);
  void read_spaces(const ComponentSet& components, bool are_named, ByteReader& in);
  void read_teleports(bool are_counted, ByteReader& in);
  void set_archetype(SlotIndex slot, const Archetype& archetype, Owners owners);
  void check_size(SlotIndex slot);
  /// These two return whether it has teleported.
  bool set_space(SlotIndex slot, EntityId space);
  bool read_attachment(SlotIndex slot, DVec2 former_place, ByteReader& in);
  bool is_teleport(const Position& from, const Position& to) const {
    const DVec3 move = schema_->offset(from, to);
    return dot(move, move) > longest_move_ * longest_move_;
  }
  bool has_just_teleported(SlotIndex slot) const;
  void note_teleport(SlotIndex slot, DVec2 former_place);
  void teleport_new_riders();
  void read_component(const Archetype& archetype, std::size_t component, ByteReader& in);
  void read_blob(SlotIndex slot, std::size_t component, std::size_t leaf, ByteReader& in);
  void note_moves(const Archetype& archetype, Places places);
  void read_avatar_data(AvatarData& avatar_data, TypeIndex component, ByteView bytes);
  LeafAddress address_of(const Archetype& archetype, std::size_t component, std::size_t leaf) const;
  void set(SlotIndex slot, const LeafAddress& leaf, std::uint64_t value) {
    TrackedValue& tracked = entries_[slot].leaf_values[leaf.value];
    if (tracked.changed() == 0) {
      tracked = {value, frame_};
    } else if (!tracked.set(value, leaf.bits, frame_)) {
      return;
    }
    if (leaf.parts != 0) changes_[(slot * leaf.parts) + leaf.part] = frame_;
  }
  void list_avatar(SlotIndex slot, bool is_listed);
  void release(SlotIndex slot, State state);
  void make_urgent(SlotIndex slot);

  const ReplicationSchema* schema_;
  std::pmr::memory_resource* memory_;
  FrameNumber frame_ = 0;
  std::uint64_t tick_ = 0;
  /// How far an entity may have moved since the last frame.
  double longest_move_ = 0;
  bool expects_all_ = false;
  bool has_always_relevant_ = false;
  absl::flat_hash_map<ComponentSet, std::unique_ptr<Archetype>> archetypes_;
  absl::flat_hash_map<std::uint64_t, SlotIndex> by_id_;
  std::vector<Entry> entries_;
  std::vector<EntityId> ids_;
  /// Only of those that are in one.
  std::vector<EntityId> spaces_;
  std::vector<Details> details_;
  std::vector<FrameNumber> changes_;
  mutable std::vector<std::uint32_t> pin_counts_;
  std::vector<SlotIndex> vacant_;
  std::vector<SlotIndex> urgent_;
  std::vector<SlotIndex> gone_;
  std::vector<Origin> teleport_origins_;
  std::vector<SlotIndex> newly_oversized_;
  std::vector<SlotIndex> newly_confined_;
  /// By former space.
  std::vector<SpaceChange> space_changes_;
  /// Of this frame: those that may have another size, and by parent those that ride on another chain.
  std::vector<SlotIndex> resized_;
  std::multimap<SlotIndex, Origin> new_riders_;
  std::vector<Arrival> arrivals_;
  /// Cached entities that were destroyed in ticks that came without entities.
  std::vector<EntityId> destroyed_;
  std::set<std::pair<UserId, EntityId>> avatars_;
  std::uint64_t avatars_version_ = 1;
  std::uint64_t interest_versions_ = 0;
};

}  // namespace shardless::gateway
