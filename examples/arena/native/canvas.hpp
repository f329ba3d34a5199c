#pragma once

#include "protocol.hpp"

#include <SDL.h>

namespace arena {

/// Draws shapes and text, in pixels from the window's top left corner.
class Canvas {
 public:
  struct TextStyle {
    SDL_Color colour{};
    /// The share of the text that is left of its place.
    double anchor = 0;
    /// The side of one of the font's dots.
    int dot = 2;
  };

  Canvas(SDL_Renderer& renderer, DVec2 size) : renderer_(&renderer), size_(size) {}

  DVec2 size() const { return size_; }
  /// Nothing outside this box is drawn from now on.
  void clip(DVec2 corner, DVec2 size) const;

  void box(DVec2 corner, DVec2 size, SDL_Color colour) const;
  /// It is filled from the left, to that share.
  void bar(DVec2 corner, DVec2 size, double share, SDL_Color colour) const;
  void line(DVec2 from, DVec2 to, double width, SDL_Color colour) const;
  /// `width` goes inwards.
  void ring(DVec2 centre, double radius, double width, SDL_Color colour) const;
  void disc(DVec2 centre, double radius, SDL_Color colour) const { ring(centre, radius, radius, colour); }
  /// Returns its width.
  double text(DVec2 top, std::string_view words, const TextStyle& style) const;

 private:
  /// Each point makes a triangle with the two before it.
  void strip(std::span<const DVec2> points, SDL_Color colour) const;

  SDL_Renderer* renderer_;
  DVec2 size_;
};

inline DVec2 direction_at(double radians) { return {std::cos(radians), std::sin(radians)}; }

}  // namespace arena
