#pragma once

#include "shooter/geometry.hpp"

namespace shardless::shooter {

/// The component with a target's recent poses, which the engine adds to each entity with a `HitShape`.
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

  std::vector<Change> changes{};
  /// All positions among them, and the largest size.
  Box swept{};
  double size = 0;
  std::uint8_t teleports = 0;

  /// Also forgets what lies before `oldest`, a few changes at a time.
  void add(const Change& change, std::uint64_t oldest, const Geometry& geometry);
  /// As a client draws it: between two ticks the position and orientation glide, and the shape steps. None
  /// before the entity was there.
  std::optional<Pose> at(std::uint64_t tick, double share, const Geometry& geometry) const;

  static void describe(auto& field) {
    field("changes", &HitHistory::changes);
    field("swept", &HitHistory::swept);
    field("size", &HitHistory::size);
    field("teleports", &HitHistory::teleports);
  }
};

}  // namespace shardless::shooter
