#pragma once

#include "gateway/entity_cache.hpp"
#include "gateway/interest/compiled_interest.hpp"
#include "gateway/interest/send_round.hpp"

namespace shardless::gateway {

/// One client's point of view: its interest, and the avatar that it is relative to.
class Viewer {
 public:
  /// What a watch with a `nearest` has chosen.
  struct Nearest {
    /// The farthest of them. Ids settle ties, since slots depend on the layout.
    double squared_distance = HUGE_VAL;
    EntityId id;
    /// In order, and only if the watch `lists_nearest`.
    std::vector<SlotIndex> slots;
  };

  Viewer(const ReplicationSchema& schema, const EntityCache& entities, UserId user)
      : schema_(&schema), entities_(&entities), user_(user) {}

  /// Call it for each round. Returns what is wrong with a new interest, which then counts as empty, unless
  /// the same was wrong with the last.
  std::optional<std::string> follow_avatar(const std::shared_ptr<const CompiledInterest>& default_interest);
  /// Whether all must be looked at, whatever its turn: for another avatar or space, a teleport, or a new
  /// interest.
  bool needs_full_scan() const { return needs_full_scan_; }
  /// Whether it is another than in the last round.
  bool has_other_interest() const { return has_other_interest_; }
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
  const EntityCache& entities() const { return *entities_; }
  /// Not before the first `follow_avatar`.
  bool has_interest() const { return interest_ != nullptr; }
  const CompiledInterest& interest() const { return *interest_; }
  static std::uint64_t field_key(const CompiledInterest::Node& node) {
    return (std::uint64_t{node.component} << 32U) | node.leaf;
  }
  /// Each id with the key of the field that holds it, in order.
  std::span<const std::pair<std::uint64_t, std::uint64_t>> references() const { return references_; }

  /// None for a relative shape while there is no avatar to go by.
  std::optional<Position> centre_of(const CompiledInterest::Node& shape) const;
  /// Only while there is an avatar.
  DVec3 direction_of(const CompiledInterest::Node& cone) const {
    return cone.extent != DVec3{} ? cone.extent : entities_->avatar_data(self_).facing;
  }
  /// The squared distance beyond which the source's watch takes none, if it takes the nearest by a radius.
  std::optional<double> reach_of(const CompiledInterest::Source& source) const {
    if (source.watch >= nearest.size() || !source.node.is_shape()) return std::nullopt;
    const CompiledInterest::Watch& watch = interest_->watches[source.watch];
    if (watch.nearest == 0 || watch.lists_nearest()) return std::nullopt;
    return nearest[source.watch].squared_distance;
  }
  /// The value that an `equals` or `same` node asks for.
  std::optional<std::uint64_t> value_of(const CompiledInterest::Node& node) const;

  /// By watch, if any has a `nearest`.
  std::vector<Nearest> nearest;

 private:
  /// Returns what `follow_avatar` does.
  std::optional<std::string> take_interest(const std::shared_ptr<const CompiledInterest>& default_interest);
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
  bool has_other_interest_ = false;
  /// Whether the interest is newer than the last full scan.
  bool is_interest_new_ = false;
  /// Until then a new interest causes no full scan, so that one in every tick stays cheap.
  std::uint64_t next_full_scan_ = 0;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> references_;
  /// Hashes: of the fields that those were read from, and of what is wrong with the interest.
  std::uint64_t references_hash_ = 0;
  std::uint64_t problem_hash_ = 0;
};

}  // namespace shardless::gateway
