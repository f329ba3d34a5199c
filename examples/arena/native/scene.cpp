#include "scene.hpp"

#include "canvas.hpp"

namespace arena {
namespace {

/// `get(Component{})` gives the entity's component, if it has one.
void add_figure(Scene& scene, EntityId id, DVec2 at, std::uint64_t tick, auto get) {
  if (const auto status = get(Status{})) {
    scene.bodies.push_back(
        {.id = id,
         .at = at,
         .facing = direction_at(get(Look{}).value_or(Look{}).radians),
         .team = get(Team{}).value_or(Team{}),
         .badge = get(Badge{}).value_or(Badge{}),
         .points = get(HitPoints{}).value_or(HitPoints{}),
         .is_dead = status->is_dead,
         .is_frozen = tick < status->frozen_until,
         .is_dashing = get(Dash{}).value_or(Dash{}).ability.phase == Ability::Phase::active});
  } else if (const auto rocket = get(Rocket{})) {
    scene.missiles.push_back({at, rocket->step, get(Team{}).value_or(Team{})});
  }
}

/// What a body stands on or runs into is drawn as of the body's own tick, or the two would seem to overlap.
void add_furniture(Scene& scene, const RemoteEntity& entity, DVec2 at,
                   const std::optional<Obstacle>& obstacle, std::uint64_t tick) {
  if (obstacle) scene.barriers.push_back({rectangle_of(*obstacle, at, tick + 1), *obstacle});
  if (entity.has<Platform>()) scene.platforms.push_back(Map::platform_near(at, tick));
}

}  // namespace

const Scene::Body* Scene::find(EntityId id) const {
  const auto found = std::ranges::find(bodies, id, &Body::id);
  return found != bodies.end() ? &*found : nullptr;
}

Scene live_scene(const Client& client, const Predictor& prediction, DVec2 aim) {
  Scene scene{client.user(), client.avatar()};
  for (const RemoteEntity& entity : client.entities()) {
    if (const auto scores = entity.get<Scores>()) scene.scores = *scores;
    if (const auto position = entity.get<Position>())
      add_furniture(scene, entity, position->xy(), entity.get<Obstacle>(),
                    std::max(prediction.tick(), client.tick()));
  }
  for (const EntityId id : prediction.entities()) {
    const std::optional<Position> position = prediction.shown_at(id);
    if (!position) continue;
    const bool is_predicted = prediction.predicts(id);
    add_figure(scene, id, position->xy(),
               is_predicted ? prediction.tick() : static_cast<std::uint64_t>(client.smooth_tick()),
               [&]<class Component>(Component) { return prediction.get<Component>(id); });
    if (is_predicted) scene.trails.push_back(prediction.get<Trail>(id).value_or(Trail{}));
  }
  for (Scene::Body& body : scene.bodies) {
    if (body.id == scene.avatar && aim != DVec2{}) body.facing = normalize(aim);
  }
  return scene;
}

Scene past_scene(const PastWorld& past, UserId viewer) {
  Scene scene{viewer, past.avatar};
  const auto tick = static_cast<std::uint64_t>(std::max(past.smooth_tick, 0.0));
  for (const RemoteEntity& entity : past.entities) {
    const std::optional<Position> position = entity.smooth<Position>();
    if (!position) continue;
    add_furniture(scene, entity, position->xy(), entity.smooth<Obstacle>(), tick);
    add_figure(scene, entity.id(), position->xy(), tick,
               [&]<class Component>(Component) { return entity.smooth<Component>(); });
  }
  return scene;
}

}  // namespace arena
