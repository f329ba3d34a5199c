#pragma once

#include "movement.hpp"
#include "trail.hpp"

namespace arena {

/// The entities of one frame, from the live world or the past one.
struct Scene {
  struct Body {
    EntityId id{};
    DVec2 at{};
    DVec2 facing{};
    Team team{};
    Badge badge{};
    HitPoints points{};
    bool is_dead = false;
    bool is_frozen = false;
    bool is_dashing = false;

    double health() const { return static_cast<double>(points.value) / std::max(points.max, 1); }
  };
  struct Barrier {
    Rectangle box{};
    Obstacle obstacle{};
  };
  struct Missile {
    DVec2 at{};
    DVec2 step{};
    Team team{};
  };

  UserId viewer{};
  EntityId avatar{};
  std::vector<Body> bodies{};
  std::vector<Barrier> barriers{};
  std::vector<Missile> missiles{};
  std::vector<DVec2> platforms{};
  std::vector<Trail> trails{};
  Scores scores{};

  /// Null if it is not in the scene.
  const Body* find(EntityId id) const;
};

/// The player faces along `aim` at once, without waiting for the server.
Scene live_scene(const Client& client, const Predictor& prediction, DVec2 aim);
Scene past_scene(const PastWorld& past, UserId viewer);

}  // namespace arena
