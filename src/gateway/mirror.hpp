#pragma once

#include "core/prefetch.hpp"
#include "gateway/catalogue.hpp"
#include "gateway/feed.hpp"
#include "gateway/track.hpp"

#include <absl/container/flat_hash_set.h>

#include <atomic>
#include <memory_resource>

namespace shardless::gateway {

/// An entity's place in the mirror. It also decides in which ticks the entity is due.
using SlotIndex = std::uint32_t;
inline constexpr SlotIndex no_slot = UINT32_MAX;

/// A gateway's quantised copy of the entities that its clients may see.
class Mirror {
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
    UserId owner{};
    const Kind* kind = nullptr;
    /// As many as the kind has.
    Track* tracks = nullptr;
    FrameNumber touched = 0;
    Fate fate = Fate::vacant;
    bool is_urgent = false;
    /// Whether it is present and placed, and not always relevant.
    bool is_plain = false;
    bool is_placed : 1 = false;
    bool is_always_relevant : 1 = false;
    /// The entity's own count.
    std::uint8_t teleports : 4 = 0;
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

  Mirror(const Catalogue& catalogue, std::pmr::memory_resource& memory)
      : catalogue_(&catalogue), memory_(&memory) {}

  /// Takes all pieces of one tick. After `expect_all`, whatever the first with entities leave out has gone.
  void apply(std::span<const Piece> pieces);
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
  /// Those that have come, gone, teleported, or changed their kind or owner since `settle`.
  std::span<const SlotIndex> urgent() const { return urgent_; }

  /// By part, the frame of its last change.
  const FrameNumber* changes(SlotIndex slot) const {
    return &changes_[slot * catalogue_->layout.parts.size()];
  }
  /// By leaf, or null if the entity lacks the wire component. A blob's track holds its hash.
  const Track* tracks(SlotIndex slot, std::size_t component) const {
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
    std::pmr::vector<Track> tracks;
    std::map<std::pair<std::size_t, std::size_t>, Blob> blobs{};
    std::unique_ptr<Personal> personal{};
    bool is_listed_as_gone = false;
  };

  const Kind& kind_of(const ComponentSet& components);
  SlotIndex slot_for(EntityId id);
  void read_entities(ByteReader& in);
  void recast(SlotIndex slot, const Kind& kind, UserId owner);
  void read_component(SlotIndex slot, std::size_t component, ByteReader& in);
  void read_position(SlotIndex slot, ByteReader& in);
  void read_personal(Personal& personal, TypeIndex component, ByteView bytes);
  void set(SlotIndex slot, std::size_t component, std::size_t leaf, std::uint64_t value);
  void list_avatar(SlotIndex slot, bool is_listed);
  void release(SlotIndex slot, Fate fate);
  void make_urgent(SlotIndex slot);

  const Catalogue* catalogue_;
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
  /// Of the rows that are being read.
  std::vector<SlotIndex> arriving_;
  /// Those of the mirror that were destroyed in ticks that came without entities.
  std::vector<EntityId> destroyed_;
  std::set<std::pair<UserId, EntityId>> avatars_;
  std::uint64_t avatars_version_ = 1;
  std::uint64_t interest_versions_ = 0;
};

}  // namespace shardless::gateway
