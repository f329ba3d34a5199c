#include "effects.hpp"

#include "palette.hpp"

namespace arena {
namespace {

constexpr double longest_flash_seconds = 0.4;

/// The rules end a streak only at a wall, since they learn of a hit later.
Streak cut_at_target(const Effect<Streak>& effect, const Predictor& prediction) {
  const auto [from, to] = effect.value;
  const Team team = prediction.get<Team>(effect.entity).value_or(Team{});
  const auto hit = prediction.trace(effect.entity, {.from = Position::at(DVec2{from}),
                                                    .to = Position::at(DVec2{to}),
                                                    .groups = team.other().group() | scenery_group});
  return {from, hit ? Vec2{hit->point.xy()} : to};
}

// `left` falls from 1 to 0 as a flash fades.

void draw_flash(const View& view, const Streak& streak, double left) {
  if (left > 0.6)
    view.canvas.line(view.pixel_of(streak.from), view.pixel_of(streak.to), 2,
                     palette::faded(palette::tracer, (left - 0.6) / 0.4));
}

void draw_flash(const View& view, const Pulse& pulse, double left) {
  const SDL_Color colour = pulse.kind == Pulse::Kind::blast    ? palette::fire
                           : pulse.kind == Pulse::Kind::freeze ? palette::ice
                                                               : palette::health;
  const double radius = pulse.radius * view.scale * (1 - (left * left * left));
  view.canvas.disc(view.pixel_of(pulse.centre), radius, palette::faded(colour, 0.35 * left));
  view.canvas.ring(view.pixel_of(pulse.centre), radius, 3, palette::faded(colour, left));
}

void draw_flash(const View& view, const Hit& hit, double left) {
  const DVec2 centre = view.pixel_of(hit.point.xy());
  for (const DVec2 way : {DVec2{1, 1}, DVec2{1, -1}, DVec2{-1, 1}, DVec2{-1, -1}})
    view.canvas.line(centre + (way * 4.0), centre + (way * 10.0), 3, palette::faded(palette::text, left));
}

void draw_at_age(const View& view, const auto& flash, double seconds) {
  if (seconds < 0 || seconds >= longest_flash_seconds) return;
  std::visit([&](const auto& kind) { draw_flash(view, kind, 1 - (seconds / longest_flash_seconds)); }, flash);
}

}  // namespace

Effects::Effects(Predictor& prediction) {
  prediction.on<Streak>([this, &prediction](const Effect<Streak>& effect, bool) {
    add(cut_at_target(effect, prediction), effect.tick);
  });
  prediction.on<Pulse>([this](const Effect<Pulse>& effect, bool) { add(effect.value, effect.tick); });
  prediction.on<Hit>([this, &prediction](const Effect<Hit>& effect, bool) {
    if (prediction.get<HitPoints>(effect.value.target)) add(effect.value, effect.tick);
  });
}

void Effects::add(const Flash& flash, std::uint64_t tick) {
  constexpr std::size_t most_kept = 4096;
  if (entries_.size() == most_kept) entries_.pop_front();
  entries_.push_back({flash, tick, SDL_GetTicks64()});
}

void Effects::draw_live(const View& view) const {
  const std::uint64_t now_ms = SDL_GetTicks64();
  for (const Entry& entry : entries_)
    draw_at_age(view, entry.flash, static_cast<double>(now_ms - entry.came_ms) / 1000);
}

void Effects::draw_past(const View& view, double tick, double tick_hz) const {
  for (const Entry& entry : entries_)
    draw_at_age(view, entry.flash, (tick - static_cast<double>(entry.tick)) / tick_hz);
}

}  // namespace arena
