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
  enum class Fate : std::uint8_t { present, released, destroyed, vacant };

  /// What entities with the same components share.
  struct Kind {
    static constexpr std::uint32_t absent = UINT32_MAX;

    ComponentSet components;
    PartMask parts = 0;
    /// By wire component.
    std::vector<std::uint32_t> first_tracks{};
    std::uint32_t tracks = 0;
  };

  /// What every client's look at an entity needs, in one cache line.
  struct alignas(64) Outline {
    Position position{};
    PartMask parts = 0;
    /// The first of its `Owners`.
    UserId owner{};
    const Kind* kind = nullptr;
    /// As many as the kind has.
    TrackedValue* tracks = nullptr;
    FrameNumber touched = 0;
    Fate fate = Fate::vacant;
    /// Whether it is present and placed, and none of the last three below.
    bool is_plain = false;
    /// The entity's own count.
    std::uint8_t teleports = 0;
    /// These two hold until `settle`.
    bool is_urgent : 1 = false;
    bool has_teleported : 1 = false;
    bool is_placed : 1 = false;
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

  struct Personal {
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

  EntityCache(const ReplicationSchema& replication_schema, std::pmr::memory_resource& memory)
      : replication_schema_(&replication_schema), memory_(&memory) {}

  /// Takes all tick deltas of one tick. After `expect_all`, whatever the first with entities leave out has
  /// gone.
  void apply(std::span<const TickDelta> tick_deltas);
  void expect_all() { expects_all_ = true; }
  /// Once all clients have looked at the frame.
  void settle();

  FrameNumber frame() const { return frame_; }
  std::size_t size() const { return by_id_.size(); }
  SlotIndex slots() const { return static_cast<SlotIndex>(outlines_.size()); }
  const Outline& operator[](SlotIndex slot) const { return outlines_[slot]; }
  EntityId id(SlotIndex slot) const { return ids_[slot]; }
  SlotIndex find(EntityId id) const;
  /// Of several, the one with the lowest id.
  SlotIndex avatar_of(UserId user) const;
  /// Changes whenever `avatar_of` may have.
  std::uint64_t avatars_version() const { return avatars_version_; }
  /// Changes whenever an avatar gets another interest.
  std::uint64_t interests_version() const { return interest_versions_; }
  bool has_always_relevant() const { return has_always_relevant_; }
  /// Those that have come, gone, teleported, or changed their kind, owners or `is_oversized` since `settle`.
  std::span<const SlotIndex> urgent() const { return urgent_; }
  /// Both are since `settle` too.
  std::span<const Origin> teleport_origins() const { return teleport_origins_; }
  std::span<const SlotIndex> newly_oversized() const { return newly_oversized_; }

  UserId second_owner(SlotIndex slot) const {
    return outlines_[slot].has_second_owner ? details_[slot].second_owner : UserId{};
  }
  bool is_owned_by(SlotIndex slot, UserId user) const {
    return outlines_[slot].owner == user || second_owner(slot) == user;
  }
  /// An upper bound, in bytes, for a message with those of these parts that it has.
  std::size_t packed_size(SlotIndex slot, PartMask parts) const;

  /// By part, the frame of its last change.
  const FrameNumber* changes(SlotIndex slot) const {
    return &changes_[slot * replication_schema_->layout.parts.size()];
  }
  /// By leaf, or null if the entity lacks the wire component. A blob's track holds its hash.
  const TrackedValue* tracks(SlotIndex slot, std::size_t component) const {
    const std::uint32_t first = outlines_[slot].kind->first_tracks[component];
    return first == Kind::absent ? nullptr : outlines_[slot].tracks + first;
  }
  /// Brings its changes and its first tracks into the cache.
  void fetch_values(SlotIndex slot) const {
    fetch_ahead(changes(slot));
    fetch_ahead(outlines_[slot].tracks, 3 * cache_line);
  }
  const Blob& blob(SlotIndex slot, std::size_t component, std::size_t leaf) const {
    return details_[slot].blobs.at({component, leaf});
  }
  /// Only for an avatar.
  const Personal& personal(SlotIndex slot) const { return *details_[slot].personal; }

  /// A slot is not used again while a client holds it. Threads may call these at the same time.
  void hold(SlotIndex slot) const { std::atomic_ref{holders_[slot]}.fetch_add(1, std::memory_order_relaxed); }
  void let_go(SlotIndex slot) const {
    std::atomic_ref{holders_[slot]}.fetch_sub(1, std::memory_order_relaxed);
  }

 private:
  struct Details {
    std::pmr::vector<TrackedValue> tracks;
    std::map<std::pair<std::size_t, std::size_t>, Blob> blobs{};
    std::unique_ptr<Personal> personal{};
    std::unique_ptr<AttachmentChain> ride{};
    UserId second_owner{};
    bool is_listed_as_gone = false;
  };

  const Kind& kind_of(const ComponentSet& components);
  SlotIndex slot_for(EntityId id);
  void read_entities(ByteReader& in);
  void read_owners(SlotIndex slot, const Kind& kind, ByteReader& in);
  void recast(SlotIndex slot, const Kind& kind, Owners owners);
  void check_size(SlotIndex slot);
  /// These two return whether it has teleported.
  bool read_position(SlotIndex slot, ByteReader& in);
  bool read_ride(SlotIndex slot, DVec2 former_place, ByteReader& in);
  bool is_teleport(const Position& from, const Position& to) const {
    const DVec3 move = replication_schema_->offset(from, to);
    return dot(move, move) > longest_move_ * longest_move_;
  }
  bool has_just_teleported(SlotIndex slot) const;
  void note_teleport(SlotIndex slot, DVec2 former_place);
  void teleport_new_riders();
  void read_component(SlotIndex slot, std::size_t component, ByteReader& in);
  void read_personal(Personal& personal, TypeIndex component, ByteView bytes);
  void set(SlotIndex slot, std::size_t component, std::size_t leaf, std::uint64_t value);
  void list_avatar(SlotIndex slot, bool is_listed);
  void release(SlotIndex slot, Fate fate);
  void make_urgent(SlotIndex slot);

  const ReplicationSchema* replication_schema_;
  std::pmr::memory_resource* memory_;
  FrameNumber frame_ = 0;
  std::uint64_t tick_ = 0;
  /// How far an entity may have moved since the last frame.
  double longest_move_ = 0;
  bool expects_all_ = false;
  bool has_always_relevant_ = false;
  absl::flat_hash_map<ComponentSet, std::unique_ptr<Kind>> kinds_;
  absl::flat_hash_map<std::uint64_t, SlotIndex> by_id_;
  std::vector<Outline> outlines_;
  std::vector<EntityId> ids_;
  std::vector<Details> details_;
  std::vector<FrameNumber> changes_;
  mutable std::vector<std::uint32_t> holders_;
  std::vector<SlotIndex> vacant_;
  std::vector<SlotIndex> urgent_;
  std::vector<SlotIndex> gone_;
  std::vector<Origin> teleport_origins_;
  std::vector<SlotIndex> newly_oversized_;
  /// Of this frame: those that may have another size, and by parent those that ride on another chain.
  std::vector<SlotIndex> resized_;
  std::multimap<SlotIndex, Origin> new_riders_;
  /// Of the rows that are being read.
  std::vector<SlotIndex> arriving_;
  /// Those of the entity cache that were destroyed in ticks that came without entities.
  std::vector<EntityId> destroyed_;
  std::set<std::pair<UserId, EntityId>> avatars_;
  std::uint64_t avatars_version_ = 1;
  std::uint64_t interest_versions_ = 0;
};

}  // namespace shardless::gateway
