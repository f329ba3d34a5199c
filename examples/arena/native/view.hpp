#pragma once

#include "canvas.hpp"
#include "scene.hpp"

namespace arena {

/// A box of the window that looks down on the world, with y down the screen.
struct View {
  Canvas canvas;
  DVec2 corner{};
  DVec2 size{};
  /// The point of the world in the middle.
  DVec2 focus{};
  /// Pixels to a metre.
  double scale = 1;

  DVec2 pixel_of(DVec2 point) const { return corner + (size / 2.0) + ((point - focus) * scale); }
  DVec2 point_at(DVec2 pixel) const { return focus + ((pixel - corner - (size / 2.0)) / scale); }

  void draw(const Map& map, const Scene& scene) const;
  /// A ring around a body, or around where one is said to be.
  void outline(DVec2 point, SDL_Color colour) const;
};

}  // namespace arena
