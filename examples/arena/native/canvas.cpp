#include "canvas.hpp"

#include "font.hpp"
#include "palette.hpp"

#include <numbers>

namespace arena {
namespace {

/// It rounds the edges, not the size, so that neighbours leave no gap.
SDL_Rect pixels_of(DVec2 corner, DVec2 size) {
  const glm::ivec2 least{round(corner)};
  const glm::ivec2 most{round(corner + size)};
  return {least.x, least.y, most.x - least.x, most.y - least.y};
}

}  // namespace

void Canvas::clip(DVec2 corner, DVec2 size) const {
  const SDL_Rect pixels = pixels_of(corner, size);
  SDL_RenderSetClipRect(renderer_, size == size_ ? nullptr : &pixels);
}

void Canvas::box(DVec2 corner, DVec2 size, SDL_Color colour) const {
  const SDL_Rect pixels = pixels_of(corner, size);
  if (SDL_RectEmpty(&pixels) == SDL_TRUE) return;
  // Without a graphics card, blending costs several times as much.
  SDL_SetRenderDrawBlendMode(renderer_,
                             colour.a == SDL_ALPHA_OPAQUE ? SDL_BLENDMODE_NONE : SDL_BLENDMODE_BLEND);
  SDL_SetRenderDrawColor(renderer_, colour.r, colour.g, colour.b, colour.a);
  SDL_RenderFillRect(renderer_, &pixels);
}

void Canvas::bar(DVec2 corner, DVec2 size, double share, SDL_Color colour) const {
  box(corner, size, palette::faded(colour, 0.25));
  box(corner, {size.x * std::clamp(share, 0.0, 1.0), size.y}, colour);
}

void Canvas::strip(std::span<const DVec2> points, SDL_Color colour) const {
  std::vector<SDL_Vertex> vertices;
  for (std::size_t first = 0; first + 3 <= points.size(); ++first) {
    for (const Vec2 point : points.subspan(first, 3)) vertices.push_back({{point.x, point.y}, colour, {}});
  }
  SDL_SetRenderDrawBlendMode(renderer_, SDL_BLENDMODE_BLEND);
  SDL_RenderGeometry(renderer_, nullptr, vertices.data(), static_cast<int>(vertices.size()), nullptr, 0);
}

void Canvas::line(DVec2 from, DVec2 to, double width, SDL_Color colour) const {
  if (from == to) return;
  const DVec2 across = DVec2{from.y - to.y, to.x - from.x} * (width / 2 / distance(from, to));
  strip(std::array{from + across, from - across, to + across, to - across}, colour);
}

void Canvas::ring(DVec2 centre, double radius, double width, SDL_Color colour) const {
  const int sides = std::clamp(static_cast<int>(radius), 16, 48);
  std::vector<DVec2> points;
  for (int side = 0; side <= sides; ++side) {
    const DVec2 way = direction_at(2 * std::numbers::pi * (side % sides) / sides);
    points.push_back(centre + (way * radius));
    points.push_back(centre + (way * std::max(radius - width, 0.0)));
  }
  strip(points, colour);
}

double Canvas::text(DVec2 top, std::string_view words, const TextStyle& style) const {
  const double dot = style.dot;
  const double width = ((static_cast<double>(words.size()) * font::advance) - 1) * dot;
  DVec2 corner = round(top - DVec2{style.anchor * width, 0});
  for (const char character : words) {
    for (int y = 0; y < font::side; ++y) {
      for (int x = 0; x < font::side; ++x) {
        if (font::has_dot(character, x, y)) box(corner + (DVec2{x, y} * dot), DVec2{dot}, style.colour);
      }
    }
    corner.x += font::advance * dot;
  }
  return width;
}

}  // namespace arena
