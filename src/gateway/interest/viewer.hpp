#pragma once

#include "gateway/entity_cache.hpp"
#include "gateway/interest/compiled_interest.hpp"

namespace shardless::gateway {

/// The frames that one round of sending covers. They are several only if the gateway has fallen behind.
struct SendRound {
  FrameNumber frame = 0;
  std::uint32_t frames = 1;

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
  bool is_even = true;
};

/// One client's point of view: its compiled interest, and the avatar that the compiled interest is relative
/// to.
class Viewer {
 public:
  Viewer(const ReplicationSchema& replication_schema, const EntityCache& entity_cache, UserId user)
      : replication_schema_(&replication_schema), entity_cache_(&entity_cache), user_(user) {}

  /// Call it for each beat. Returns what is wrong with a new interest, which then counts as empty, unless the
  /// same was wrong with the last.
  std::optional<std::string> follow_avatar(const std::shared_ptr<const CompiledInterest>& usual);
  /// Whether all must be looked at, whatever its turn: for another avatar, a teleport, or a new interest.
  bool has_jumped() const { return has_jumped_; }
  /// Changes with the compiled interest and with `references`.
  std::uint64_t version() const { return version_; }

  UserId user() const { return user_; }
  SlotIndex self() const { return self_; }
  EntityId avatar() const { return avatar_; }
  const std::optional<Position>& origin() const { return origin_; }
  const ReplicationSchema& replication_schema() const { return *replication_schema_; }
  /// Not before the first `follow_avatar`.
  bool has_compiled_interest() const { return compiled_interest_ != nullptr; }
  const CompiledInterest& compiled_interest() const { return *compiled_interest_; }
  /// Each id with the key of the field that holds it, in order.
  std::span<const std::pair<std::uint64_t, std::uint64_t>> references() const { return references_; }

  /// None for a relative shape while there is no avatar to go by.
  std::optional<Position> centre_of(const CompiledInterest::Node& shape) const;
  /// Only while there is an avatar.
  DVec3 direction_of(const CompiledInterest::Node& cone) const {
    return cone.extent != DVec3{} ? cone.extent : entity_cache_->personal(self_).facing;
  }
  /// The value that an `equals` or `same` node asks for.
  std::optional<std::uint64_t> value_of(const CompiledInterest::Node& node) const;

  /// Brings into the cache the fields of the entity that the compiled interest compares.
  void fetch_compared(SlotIndex slot) const {
    for (const auto& [component, leaf] : compiled_interest_->compared) {
      if (const TrackedValue* tracks = entity_cache_->tracks(slot, component)) fetch_ahead(tracks + leaf);
    }
  }
  /// `is_held` grants the margins.
  bool matches(const CompiledInterest::Node* node, SlotIndex slot, bool is_held) const;
  Relevance judge(SlotIndex slot, bool is_held, const SendRound& beat) const;

  /// By watch, the slots that one with a `nearest` has chosen, in order.
  std::vector<std::vector<SlotIndex>> nearest;
  /// Those that have joined or left one of these in this beat, in order.
  std::vector<SlotIndex> nearest_changes;

 private:
  Relevance judge_whatever_its_size(SlotIndex slot, bool is_held, const SendRound& beat) const;
  bool is_too_large(SlotIndex slot, PartMask parts) const;
  /// Returns what `follow_avatar` does.
  std::optional<std::string> take_interest(const std::shared_ptr<const CompiledInterest>& usual);
  Relevance judge_by_each_watch(SlotIndex slot, bool is_held, const SendRound& beat, PartMask allowed,
                                double squared_distance) const;
  bool shape_holds(const CompiledInterest::Node& shape, const Position& position, bool is_held) const;
  void read_references();

  const ReplicationSchema* replication_schema_;
  const EntityCache* entity_cache_;
  UserId user_;
  SlotIndex self_ = no_slot;
  std::optional<Position> origin_;
  std::shared_ptr<const CompiledInterest> compiled_interest_;
  EntityId avatar_;
  std::uint64_t avatars_version_ = 0;
  std::uint64_t interests_version_ = 0;
  /// Of the avatar's own.
  std::uint64_t interest_version_ = 0;
  std::uint64_t teleports_ = 0;
  std::uint64_t version_ = 0;
  bool has_jumped_ = false;
  /// Whether the compiled interest is newer than the last jump.
  bool is_compiled_interest_new_ = false;
  /// Until then a new compiled interest is no jump, so that one in every tick stays cheap.
  std::uint64_t calm_until_ = 0;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> references_;
  /// Hashes: of the fields that those were read from, and of what is wrong with the interest.
  std::uint64_t references_hash_ = 0;
  std::uint64_t problem_hash_ = 0;
};

[[gnu::always_inline]] inline Relevance Viewer::judge_whatever_its_size(SlotIndex slot, bool is_held,
                                                                        const SendRound& beat) const {
  const EntityCache::Outline& entity = (*entity_cache_)[slot];
  if (entity.fate != EntityCache::Fate::present) return {};
  const PartMask allowed = entity_cache_->is_owned_by(slot, user_)
                               ? entity.parts
                               : entity.parts & ~replication_schema_->layout.owner_parts;
  if (slot == self_ || entity.is_always_relevant)
    return {allowed, allowed, 1, 1, slot == self_ ? Relevance::avatar_weight : 1};

  double squared_distance = HUGE_VAL;
  if (origin_ && entity.is_placed) {
    const DVec3 offset = replication_schema_->offset(*origin_, entity.position);
    squared_distance = dot(offset, offset);
  }
  if (!compiled_interest_->is_rings)
    return judge_by_each_watch(slot, is_held, beat, allowed, squared_distance);
  std::size_t ring = 0;
  for (const CompiledInterest::Watch& watch : compiled_interest_->watches)
    ring += squared_distance > watch.squared_radius[is_held ? 1 : 0] ? 1 : 0;
  if (ring == compiled_interest_->watches.size()) return {};
  const CompiledInterest::Watch& watch = compiled_interest_->watches[ring];
  const std::uint32_t phase = beat.phase(slot, watch.period);
  const PartMask parts = allowed & watch.parts;
  return {parts, phase < beat.frames ? parts : 0, watch.period - phase, watch.period, watch.weight};
}

[[gnu::always_inline]] inline Relevance Viewer::judge(SlotIndex slot, bool is_held,
                                                      const SendRound& beat) const {
  const Relevance verdict = judge_whatever_its_size(slot, is_held, beat);
  if ((*entity_cache_)[slot].is_oversized && is_too_large(slot, verdict.wanted)) [[unlikely]]
    return {};
  return verdict;
}

}  // namespace shardless::gateway
