#pragma once

#include "gateway/entity_cache.hpp"
#include "gateway/interest/compiled_interest.hpp"

namespace shardless::gateway {

/// The frames that one round of sending covers. They are several only if the gateway has fallen behind.
struct SendRound {
  static constexpr unsigned max_slowdown = 8;

  FrameNumber frame = 0;
  std::uint32_t frames = 1;
  /// Each step halves the slowest rate of an interest again, and begins on the next quicker one.
  unsigned slowdown = 0;

  std::uint32_t phase(SlotIndex slot, std::uint32_t period) const { return (slot + frame) % period; }
};

/// What a client is to have of one entity.
struct Relevance {
  /// Above what the highest priority can reach by waiting.
  static constexpr float avatar_weight = 1e11F;

  PartMask wanted = 0;
  /// Those of them whose turn it is.
  PartMask due = 0;
  /// Frames until the next turn.
  std::uint32_t wait = UINT32_MAX;
  /// What the client's interpolation goes by: that of the position, or else of the quickest watch.
  std::uint32_t period = 1;
  /// Of the quickest watch.
  float weight = 1;
  /// Whether all parts come at one rate.
  bool has_one_rate = true;
};

/// One client's point of view: its interest, and the avatar that it is relative to.
class Viewer {
 public:
  Viewer(const ReplicationSchema& schema, const EntityCache& entities, UserId user)
      : schema_(&schema), entities_(&entities), user_(user) {}

  /// Call it for each round. Returns what is wrong with a new interest, which then counts as empty, unless
  /// the same was wrong with the last.
  std::optional<std::string> follow_avatar(const std::shared_ptr<const CompiledInterest>& default_interest);
  /// Whether all must be looked at, whatever its turn: for another avatar or space, a teleport, or a new
  /// interest.
  bool needs_full_scan() const { return needs_full_scan_; }
  bool has_changed_space() const { return has_changed_space_; }
  /// Changes with the interest, the space and `references`.
  std::uint64_t version() const { return version_; }

  UserId user() const { return user_; }
  SlotIndex self() const { return self_; }
  EntityId avatar() const { return avatar_; }
  /// The avatar's, and the open world without one.
  EntityId space() const { return space_; }
  const std::optional<Position>& origin() const { return origin_; }
  const ReplicationSchema& schema() const { return *schema_; }
  /// Not before the first `follow_avatar`.
  bool has_interest() const { return interest_ != nullptr; }
  const CompiledInterest& interest() const { return *interest_; }
  /// Each id with the key of the field that holds it, in order.
  std::span<const std::pair<std::uint64_t, std::uint64_t>> references() const { return references_; }

  /// None for a relative shape while there is no avatar to go by.
  std::optional<Position> centre_of(const CompiledInterest::Node& shape) const;
  /// Only while there is an avatar.
  DVec3 direction_of(const CompiledInterest::Node& cone) const {
    return cone.extent != DVec3{} ? cone.extent : entities_->avatar_data(self_).facing;
  }
  /// The value that an `equals` or `same` node asks for.
  std::optional<std::uint64_t> value_of(const CompiledInterest::Node& node) const;

  /// Brings into the CPU's cache the fields of the entity that the interest compares.
  void prefetch_compared(SlotIndex slot) const {
    for (const auto& [component, leaf] : interest_->compared) {
      if (const TrackedValue* leaf_values = entities_->leaf_values(slot, component))
        prefetch_memory(leaf_values + leaf);
    }
  }
  /// `is_in_view` grants the margins.
  bool matches(const CompiledInterest::Node* node, SlotIndex slot, bool is_in_view) const;
  Relevance relevance_of(SlotIndex slot, bool is_in_view, const SendRound& round) const;

  /// By watch, the slots that one with a `nearest` has chosen, in order.
  std::vector<std::vector<SlotIndex>> nearest;
  /// Those that have joined or left one of these in this round, in order.
  std::vector<SlotIndex> nearest_changes;

 private:
  Relevance relevance_ignoring_size(SlotIndex slot, bool is_in_view, const SendRound& round) const;
  bool is_too_large(SlotIndex slot, PartMask parts) const;
  /// Returns what `follow_avatar` does.
  std::optional<std::string> take_interest(const std::shared_ptr<const CompiledInterest>& default_interest);
  Relevance relevance_by_watch(SlotIndex slot, bool is_in_view, const SendRound& round, PartMask allowed,
                               double squared_distance) const;
  bool shape_holds(const CompiledInterest::Node& shape, const Position& position, bool is_in_view) const;
  void read_references();

  const ReplicationSchema* schema_;
  const EntityCache* entities_;
  UserId user_;
  SlotIndex self_ = no_slot;
  std::optional<Position> origin_;
  std::shared_ptr<const CompiledInterest> interest_;
  EntityId avatar_;
  EntityId space_;
  std::uint64_t avatars_version_ = 0;
  std::uint64_t interests_version_ = 0;
  /// Of the avatar's own.
  std::uint64_t interest_version_ = 0;
  std::uint64_t teleports_ = 0;
  std::uint64_t version_ = 0;
  bool needs_full_scan_ = false;
  bool has_changed_space_ = false;
  /// Whether the interest is newer than the last full scan.
  bool is_interest_new_ = false;
  /// Until then a new interest causes no full scan, so that one in every tick stays cheap.
  std::uint64_t next_full_scan_ = 0;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> references_;
  /// Hashes: of the fields that those were read from, and of what is wrong with the interest.
  std::uint64_t references_hash_ = 0;
  std::uint64_t problem_hash_ = 0;
};

[[gnu::always_inline]] inline Relevance Viewer::relevance_ignoring_size(SlotIndex slot, bool is_in_view,
                                                                        const SendRound& round) const {
  const EntityCache::Entry& entity = (*entities_)[slot];
  if (entity.state != EntityCache::State::present || !entities_->is_seen_from(space_, slot)) return {};
  const PartMask allowed =
      entities_->is_owned_by(slot, user_) ? entity.parts : entity.parts & ~schema_->layout.owner_parts;
  if (slot == self_ || entity.is_always_relevant)
    return {allowed, allowed, 1, 1, slot == self_ ? Relevance::avatar_weight : 1};

  double squared_distance = HUGE_VAL;
  if (origin_ && entity.is_placed) {
    const DVec3 offset = schema_->offset(*origin_, entity.position);
    squared_distance = dot(offset, offset);
  }
  if (!interest_->is_rings) return relevance_by_watch(slot, is_in_view, round, allowed, squared_distance);
  std::size_t ring = 0;
  for (const CompiledInterest::Watch& watch : interest_->watches)
    ring += squared_distance > watch.squared_radius[is_in_view ? 1 : 0] ? 1 : 0;
  if (ring == interest_->watches.size()) return {};
  const CompiledInterest::Watch& watch = interest_->watches[ring];
  const std::uint32_t phase = round.phase(slot, watch.period);
  const PartMask parts = allowed & watch.parts;
  return {parts, phase < round.frames ? parts : 0, watch.period - phase, watch.period, watch.weight};
}

[[gnu::always_inline]] inline Relevance Viewer::relevance_of(SlotIndex slot, bool is_in_view,
                                                             const SendRound& round) const {
  const Relevance relevance = relevance_ignoring_size(slot, is_in_view, round);
  if ((*entities_)[slot].is_oversized && is_too_large(slot, relevance.wanted)) [[unlikely]]
    return {};
  return relevance;
}

}  // namespace shardless::gateway
