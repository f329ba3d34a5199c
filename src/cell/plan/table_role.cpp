// What a plan means for the entities that have one set of components.

#include "cell/plan/plan.hpp"

namespace shardless {
namespace {

std::optional<std::size_t> last_wave_that_searches(const SchedulePlan& schedule) {
  std::optional<std::size_t> last;
  for (const SystemPlan& system : schedule.systems) {
    if (!system.views.empty()) last = std::max(last, {system.wave});
  }
  return last;
}

}  // namespace

float Plan::reach_of(const ComponentSet& entity_components) const {
  std::optional<double> reach;
  entity_components.each([&](TypeIndex component) {
    if (component >= first_game_component && component != faults.lost_tick_component &&
        component != messaging.answered_component)
      reach = std::max(reach, {declared_reach_[component].value_or(world.reach)});
  });
  return static_cast<float>(reach.value_or(world.reach));
}

bool Plan::gets_position(const ComponentSet& entity_components) const {
  return entity_components.has_any({position_component, attached_component}) ||
         std::ranges::any_of(space.position_sources,
                             [&](const Filter& source) { return source.matches(entity_components); });
}

bool Plan::is_claimed_in_any_layer(ChannelIndex channel, const ComponentSet& entity_components) const {
  const auto claims = [&](const Plan& plan) { return plan.channels[channel].claimed_by(entity_components); };
  return claims(*this) || std::ranges::any_of(layers, [&](const auto& other) { return claims(*other); });
}

TableRole Plan::role_of(const ComponentSet& entity_components) const {
  TableRole role;
  role.reach = reach_of(entity_components);
  const ComponentSet geometry{position_component, reach_component, in_space_component};
  ComponentSet searched;
  for (const ViewPlan& view : space.views) {
    if (!view.filter.matches(entity_components)) continue;
    searched = searched | view.filter.reads | geometry;
  }
  role.ghosted = searched & entity_components;
  const bool placed = entity_components.has(position_component);
  const bool set_aside = entity_components.has(set_aside_component);
  if (placed && !set_aside && (is_base() || hooks.any) && entity_components.has_any(space.always_ghosted)) {
    role.ghosted = role.ghosted | ((space.always_ghosted | geometry) & entity_components);
  }
  role.tracked = tracks(entity_components);
  for (const ChannelIndex channel : channels.indices())
    role.claims.push_back(is_claimed_in_any_layer(channel, entity_components));

  const std::optional<std::size_t> last_search = last_wave_that_searches(schedule);
  ComponentSet written_by_then;
  for (const SystemPlan& system : schedule.systems) {
    for (const QueryPlan& query : system.queries) {
      if (!query.filter.matches(entity_components)) continue;
      role.active = role.active || !query.by_mail;
      role.written = role.written | (query.filter.writes & entity_components);
      if (last_search >= system.wave) written_by_then = written_by_then | query.filter.writes;
      if (!system.views.empty()) searched.add(position_component);
    }
  }
  if (hooks.any) {
    // A hook can do anything to any entity.
    role.active = !set_aside;
    role.written = entity_components;
    if (messaging.answered_component) role.written.remove(*messaging.answered_component);
    written_by_then = role.written;
    if (!space.views.empty()) searched.add(position_component);
  }
  role.is_searched = searched.has(position_component) && placed;
  (space.shareable & role.ghosted).each([&](TypeIndex component) {
    if (!role.written.has(component)) role.shared_with_ghosts.add(component);
  });
  role.read_after_writing = searched & written_by_then & entity_components;
  // Any system may ask for an entity's space, or spawn or send into it.
  if (role.written.has(in_space_component)) role.read_after_writing.add(in_space_component);
  return role;
}

}  // namespace shardless
