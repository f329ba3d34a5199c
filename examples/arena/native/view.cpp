#include "view.hpp"

#include "palette.hpp"

namespace arena {
namespace {

void fill(const View& view, const Rectangle& box, SDL_Color colour) {
  view.canvas.box(view.pixel_of(box.centre - box.half), box.half * (2 * view.scale), colour);
}

void draw_tile(const View& view, char tile, DVec2 centre) {
  const Rectangle whole{centre, DVec2{Map::tile_side / 2}};
  if (tile == '#') {
    fill(view, whole, palette::wall);
  } else if (tile == '~') {
    fill(view, whole, palette::lava);
  } else if (tile == '+') {
    fill(view, whole, palette::spring);
    for (const DVec2 half : {DVec2{0.4, 0.1}, DVec2{0.1, 0.4}})
      fill(view, {centre, half}, palette::faded(palette::health, 0.4));
  } else {
    const DVec2 corner = view.pixel_of(centre - whole.half);
    view.canvas.box(corner, {Map::tile_side * view.scale, 1}, palette::grid);
    view.canvas.box(corner, {1, Map::tile_side * view.scale}, palette::grid);
  }
}

void draw_barrier(const View& view, const Scene::Barrier& barrier) {
  const auto& [box, obstacle] = barrier;
  if (obstacle.kind == Obstacle::Kind::door)
    return fill(view, box, palette::faded(palette::door, obstacle.is_solid ? 1 : 0.15));
  fill(view, box, obstacle.kind == Obstacle::Kind::crate ? palette::crate : palette::barricade);
  fill(view, {box.centre, box.half - 0.15}, palette::faded(palette::ground, 0.3));
}

void draw_trail(const View& view, const Trail& trail) {
  const auto count = static_cast<double>(trail.places.size());
  for (std::size_t index = 0; index < trail.places.size(); ++index) {
    const double youth = static_cast<double>(index + 1) / count;
    view.canvas.disc(view.pixel_of(trail.places[index]), (0.1 + (0.15 * youth)) * view.scale,
                     palette::faded(palette::text, 0.3 * youth));
  }
}

void draw_corpse(const View& view, const Scene::Body& body) {
  for (const DVec2 arm : {DVec2{0.35, 0.35}, DVec2{0.35, -0.35}}) {
    view.canvas.line(view.pixel_of(body.at - arm), view.pixel_of(body.at + arm), 0.2 * view.scale,
                     palette::faded(palette::of(body.team), 0.55));
  }
}

void draw_body(const View& view, const Scene& scene, const Scene::Body& body) {
  const Canvas& canvas = view.canvas;
  const DVec2 centre = view.pixel_of(body.at);
  const double radius = body_radius * view.scale;
  const SDL_Color colour = palette::of(body.team);
  if (body.is_dashing) canvas.disc(centre, 1.6 * radius, palette::faded(colour, 0.35));
  canvas.line(centre, centre + (body.facing * (1.8 * radius)), 0.4 * radius, palette::text);
  canvas.disc(centre, radius, colour);
  if (body.badge.is_player) canvas.ring(centre, radius, 0.2 * radius, palette::text);
  if (!body.badge.is_player && body.badge.commander == scene.viewer)
    canvas.disc(centre, 0.45 * radius, palette::follower);
  if (body.is_frozen) fill(view, {body.at, DVec2{1.2 * body_radius}}, palette::faded(palette::ice, 0.6));
  canvas.bar(centre - DVec2{radius, 2.2 * radius}, {2 * radius, std::max(0.25 * radius, 2.0)}, body.health(),
             palette::health);
}

}  // namespace

void View::draw(const Map& map, const Scene& scene) const {
  const DVec2 least = point_at(corner);
  const DVec2 most = point_at(corner + size);
  for (int y = Map::index_of(least.y); y <= Map::index_of(most.y); ++y) {
    for (int x = Map::index_of(least.x); x <= Map::index_of(most.x); ++x)
      draw_tile(*this, map.tile(x, y), Map::centre_of(x, y));
  }
  for (const DVec2 centre : scene.platforms) {
    fill(*this, {centre, DVec2{Map::platform_half}}, palette::platform);
    fill(*this, {centre, DVec2{Map::platform_half - 0.2}}, palette::faded(palette::ground, 0.5));
    canvas.disc(pixel_of(centre), 0.4 * scale, palette::platform);
  }
  for (const Scene::Barrier& barrier : scene.barriers) draw_barrier(*this, barrier);
  for (const Trail& trail : scene.trails) draw_trail(*this, trail);
  for (const Scene::Body& body : scene.bodies) {
    if (body.is_dead) draw_corpse(*this, body);
  }
  for (const Scene::Body& body : scene.bodies) {
    if (!body.is_dead && body.id != scene.avatar) draw_body(*this, scene, body);
  }
  if (const Scene::Body* own = scene.find(scene.avatar); own != nullptr && !own->is_dead)
    draw_body(*this, scene, *own);
  for (const auto& [at, step, team] : scene.missiles) {
    canvas.line(pixel_of(at - (step * 3.0)), pixel_of(at), 0.2 * scale, palette::fire);
    canvas.disc(pixel_of(at), 0.22 * scale, palette::of(team));
  }
}

void View::outline(DVec2 point, SDL_Color colour) const {
  canvas.ring(pixel_of(point), (body_radius * scale) + 5, 2, colour);
}

}  // namespace arena
