#pragma once

#include "shooter/geometry.hpp"

namespace shardless::shooter {

/// The component with a target's recent poses, which the engine adds to each entity with a `HitShape`. A tick
/// only appends to it, and reads nothing that lies outside the component.
struct HitHistory {
  struct Change {
    /// The pose holds from the end of this tick until the next change.
    std::uint64_t tick = 0;
    Pose pose{};
    /// Whether clients do not glide to it.
    bool is_jump = false;

    static void describe(auto& field) {
      field("tick", &Change::tick);
      field("pose", &Change::pose);
      field("is_jump", &Change::is_jump);
    }
  };

  /// Changes that are forgotten together.
  struct Stretch {
    std::vector<Change> changes{};
    /// All positions among them, and the largest size.
    Box swept{};
    double size = 0;

    static void describe(auto& field) {
      field("changes", &Stretch::changes);
      field("swept", &Stretch::swept);
      field("size", &Stretch::size);
    }
  };

  Change latest{};
  /// The tick of the first of `recent`, which is the last of `older` again.
  std::uint64_t recent_since = 0;
  Stretch recent{};
  Stretch older{};
  /// With those of all that it rides on.
  std::uint8_t teleports = 0;
  /// Until this tick, it remembers a move that was faster than `max_speed`.
  std::uint64_t fast_until = 0;
  /// The hash of the entity's `HitShape` while that is unusable, and the tick that has found it so.
  std::uint64_t bad_shape = 0;
  std::uint64_t bad_shape_tick = 0;
  /// That of all the poses.
  EntityId space{};

  bool empty() const { return recent.changes.empty(); }
  /// Forgets the poses, if they are of another space.
  void enter(EntityId new_space);
  /// It may forget what lies before `oldest`.
  void add(const Change& change, std::uint64_t oldest, const Geometry& geometry);
  /// Whether the shot comes near any of the poses.
  bool is_passed_by(const Shot& shot, const Geometry& geometry) const;
  /// Whether it could be hit, since `oldest`, farther from its position than `reach` and `reach_per_tick` for
  /// each tick before `now`.
  bool was_beyond(std::uint64_t oldest, std::uint64_t now, double reach, double reach_per_tick,
                  const Geometry& geometry) const;
  /// As a client draws it: between two ticks the position and orientation glide, and the shape steps. None
  /// before the entity was there.
  std::optional<Pose> at(std::uint64_t tick, double share, const Geometry& geometry) const;

  static void describe(auto& field) {
    field("latest", &HitHistory::latest);
    field("recent_since", &HitHistory::recent_since);
    field("recent", &HitHistory::recent);
    field("older", &HitHistory::older);
    field("teleports", &HitHistory::teleports);
    field("fast_until", &HitHistory::fast_until);
    field("bad_shape", &HitHistory::bad_shape);
    field("bad_shape_tick", &HitHistory::bad_shape_tick);
    field("space", &HitHistory::space);
  }
};

}  // namespace shardless::shooter
