#include "inspector/api/responses.hpp"

#include "cell/plan/dependencies.hpp"

namespace shardless::inspector {
namespace {

JsonObject system_json(const ListedSystem& listed, std::span<const ListedSystem> all) {
  const auto& [layer, system] = listed;
  std::vector<Dependency> waits;
  std::ranges::copy_if(layer->schedule.dependencies, std::back_inserter(waits), [&](const Dependency& wait) {
    return &listed.layer->schedule.systems[wait.after] == listed.system;
  });
  const auto wait_json = [&](const Dependency& wait) {
    const auto before =
        std::ranges::find(all, &listed.layer->schedule.systems[wait.before], &ListedSystem::system);
    return JsonObject{}.add("system", before - all.begin()).add("reason", wait.reason);
  };
  const bool is_background = system->stage == SystemPlan::Stage::background;
  std::size_t step = layer->schedule.waves.size();
  if (is_background) {
    step += static_cast<std::size_t>(system - layer->schedule.background_systems.data());
  } else {
    step = system->wave;
  }
  const SystemAccess access = access_of(*layer, *system);
  return JsonObject{}
      .add("name", system->name)
      .add("layer", layer->number)
      .add("is_background", is_background)
      .add("step", step)
      .add("reads", access.reads)
      .add("writes", access.writes)
      .add("after", json_array(waits, wait_json));
}

std::vector<const Plan*> layers_of(const Plan& base) {
  std::vector<const Plan*> layers{&base};
  for (const auto& layer : base.layers) layers.push_back(layer.get());
  return layers;
}

}  // namespace

std::vector<ListedSystem> list_systems(const World& world) {
  const Plan& base = plan_of(world);
  std::vector<ListedSystem> systems;
  for (const Plan* layer : layers_of(base)) {
    for (const SystemPlan& system : layer->schedule.systems) systems.push_back({layer, &system});
  }
  for (const SystemPlan& system : base.schedule.background_systems) systems.push_back({&base, &system});
  return systems;
}

std::string game_response(const std::string& name, const Game& game, const World& world) {
  const Plan& plan = plan_of(world);
  const WorldOptions& rules = plan.world;
  const std::vector<ListedSystem> systems = list_systems(world);
  std::vector<const Schema::Entry*> components;
  for (std::size_t index = 0; index < plan.components.size(); ++index)
    components.push_back(&plan.components[static_cast<TypeIndex>(index)]);
  const auto layer_json = [](const Plan* layer) {
    return JsonObject{}.add("name", layer->layer.name).add("every", layer->layer.options.every);
  };
  const auto component_json = [](const Schema::Entry* component) {
    return JsonObject{}
        .add("name", component->type->name)
        .add("type", JsonText{shape_json(component->shape)});
  };
  return JsonObject{}
      .add("name", name)
      .add("dimensions", rules.dimensions)
      .add("edges", std::array{"open", "clamp", "wrap"}.at(static_cast<std::size_t>(rules.edges)))
      .add("bounds", rules.bounds)
      .add("reach", rules.reach)
      .add("tick_hz", rules.tick_hz)
      .add("has_clients", static_cast<bool>(game.definition().gateway))
      .add("has_services", !plan.services.empty())
      .add("layers", json_array(layers_of(plan), layer_json))
      .add("components", json_array(components, component_json))
      .add("systems", json_array(systems, [&](const ListedSystem& one) { return system_json(one, systems); }))
      .json();
}

}  // namespace shardless::inspector
