// The parts of `Plan` that concern shared systems.

#include "cell/plan/plan.hpp"

namespace shardless {

void Plan::add_roundings(const detail::GameDefinition& game) {
  for (const SystemPlan& system : schedule.systems) {
    if (!system.is_shared) continue;
    prediction.shared_components.add(position_component);
    for (const QueryPlan& query : system.queries) {
      for (const TypeIndex component : query.components) prediction.shared_components.add(component);
    }
  }
  if (std::ranges::none_of(space.views, &ViewPlan::is_rounded)) return;
  for (const detail::Rounding& rounding : game.roundings)
    prediction.roundings.emplace_back(components.index_of(*rounding.type), rounding);
}

const detail::Rounding* PredictionPlan::find_rounding(TypeIndex component) const {
  for (const auto& [rounded, rounding] : roundings) {
    if (rounded == component) return &rounding;
  }
  return nullptr;
}

}  // namespace shardless
