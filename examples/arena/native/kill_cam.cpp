#include "kill_cam.hpp"

#include "palette.hpp"

namespace arena {

void KillCam::watch(const Client& client) {
  // The player can hear of the next body before it hears that the last has died.
  constexpr std::uint64_t ticks_watched = 15;
  std::erase_if(bodies_, [&](const auto& watched) {
    const std::optional<RemoteEntity> body = client.find(watched.first);
    const std::optional<Status> status = body ? body->get<Status>() : std::nullopt;
    if (!status || !status->is_dead) return client.tick() > watched.second + ticks_watched;
    death_ = {body->id(), status->killer, body->get<Position>().value_or(Position{}).xy(), SDL_GetTicks64()};
    return true;
  });
  const std::optional<RemoteEntity> avatar = client.find(client.avatar());
  if (avatar && !avatar->get<Status>().value_or(Status{}).is_dead) bodies_[avatar->id()] = client.tick();
}

void KillCam::draw(const Canvas& canvas, const Client& client, const Map& map, const Effects& effects) const {
  // Without it, the inset would close just before the fall.
  constexpr double linger_seconds = 0.3;
  constexpr double metres_high = 24;
  if (!death_) return;
  const double played =
      static_cast<double>(SDL_GetTicks64() - death_->seen_ms) / 1000 / (seconds + linger_seconds);
  if (played >= 1) return;

  const PastWorld past = client.past();
  const Scene scene = past_scene(past, client.user());
  const Scene::Body* victim = scene.find(death_->victim);
  const Scene::Body* killer = scene.find(death_->killer);
  const DVec2 place = victim != nullptr ? victim->at : death_->place;
  const DVec2 size = round(canvas.size() * 0.38);
  const View view{canvas,
                  {canvas.size().x - size.x - 16, 40},
                  size,
                  killer != nullptr ? (place + killer->at) / 2.0 : place,
                  size.y / metres_high};

  canvas.box(view.corner - DVec2{3, 24}, size + DVec2{6, 27}, palette::kill_cam);
  canvas.text(view.corner + DVec2{4, -17}, "kill-cam", {palette::text});
  canvas.bar(view.corner + DVec2{112, -14}, {size.x - 118, 4}, played, palette::text);
  canvas.clip(view.corner, size);
  canvas.box(view.corner, size, palette::ground);
  view.draw(map, scene);
  effects.draw_past(view, past.smooth_tick, client.tick_hz());
  if (victim != nullptr) view.outline(victim->at, palette::text);
  if (killer != nullptr) view.outline(killer->at, palette::kill_cam);
  canvas.clip({}, canvas.size());
}

}  // namespace arena
