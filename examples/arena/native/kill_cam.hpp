#pragma once

#include "effects.hpp"

namespace arena {

/// An inset that replays how the player's body has died, while the live world goes on.
class KillCam {
 public:
  /// For `ClientOptions::past_seconds`.
  static constexpr double seconds = 3;

  /// Call it after each update.
  void watch(const Client& client);
  void draw(const Canvas& canvas, const Client& client, const Map& map, const Effects& effects) const;

 private:
  struct Death {
    EntityId victim{};
    EntityId killer{};
    DVec2 place{};
    std::uint64_t seen_ms = 0;
  };

  /// The living bodies that the player has just been in, each with the last tick of that.
  std::map<EntityId, std::uint64_t> bodies_;
  std::optional<Death> death_;
};

}  // namespace arena
