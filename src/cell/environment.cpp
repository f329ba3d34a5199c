#include "cell/environment.hpp"

#include "base/system/activity.hpp"

namespace shardless {

Environment::Environment(const Plan& game, const Executor& threads, const Settings& chosen)
    : plan(game),
      executor(threads),
      settings(chosen),
      shared_seed(derive_key(chosen.seed, KeyUse::shared_systems)),
      globals(game, game.schedule),
      totals(game.tallies.size(), std::make_shared<detail::GroupedTotals>()),
      keys_(game.schedule.run_count),
      singletons_(game.resources.size()) {}

SystemKeys Environment::derive_keys(const SystemPlan& system) const {
  const std::uint64_t seed = system.is_shared ? shared_seed : settings.seed;
  return {derive_key(seed, KeyUse::streams, tick_, system.key),
          derive_key(seed, KeyUse::ids, tick_, system.key)};
}

SystemKeys Environment::keys_of(const SystemPlan& system) const {
  return system.stage == SystemPlan::Stage::tick ? keys_[system.index] : derive_keys(system);
}

void* Environment::resource(std::size_t index, SystemPlan::Stage stage) const {
  if (plan.resources[index].kind == detail::ResourceDefinition::Kind::global) {
    const bool writable = stage == SystemPlan::Stage::start || stage == SystemPlan::Stage::background;
    return writable ? globals.current(index) : globals.published(index);
  }
  // The plan lets no system write an asset.
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
  return singletons_[index] ? singletons_[index].get() : const_cast<void*>(plan.resources[index].value.get());
}

void Environment::begin_tick(std::uint64_t tick) {
  tick_ = tick;
  for (const SystemPlan& system : plan.schedule.systems) keys_[system.index] = derive_keys(system);
  for (std::size_t index = 0; index < singletons_.size(); ++index) {
    const auto& definition = plan.resources[index];
    if (definition.clone != nullptr) singletons_[index] = definition.clone(definition.value.get());
  }
  *static_cast<Time*>(singletons_[time_resource].get()) = {
      .tick = tick,
      .step = static_cast<float>(plan.layer.options.every / plan.world.tick_hz),
      .seconds = static_cast<double>(tick) / plan.world.tick_hz};
  for (const Wave& wave : plan.schedule.waves) {
    for (const std::size_t index : wave) {
      const SystemPlan& system = plan.schedule.systems[index];
      if (!system.writes_singleton) continue;
      std::vector<void*> arguments;
      for (const auto& argument : system.arguments)
        arguments.push_back(resource(argument.index, system.stage));
      const TimedActivity activity{Activity::Kind::system, system.name};
      try {
        system.call(arguments.data());
      } catch (...) {
        raise(failure_from_exception(system, {}), tick);
      }
    }
  }
}

}  // namespace shardless
