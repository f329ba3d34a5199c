#include "persistence/snapshot/validation.hpp"

#include "cell/layers/layer_changes.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

namespace shardless::persistence {

void check_positions(const Plan& plan, const Rows& rows, bool is_applied) {
  const auto refuse = [&](std::uint32_t row, const std::string& problem) {
    throw InputError(fmt::format("entity {} does not fit the game: {}", to_string(rows.ids()[row]), problem));
  };
  for (const TypeIndex component : {position_component, reach_component, attached_component}) {
    const Column* column = rows.find(component);
    for (std::uint32_t row = 0; column != nullptr && row < rows.size(); ++row) {
      if (const auto problem = plan.problem_with(component, column->at(row))) refuse(row, *problem);
    }
  }
  const Column* anchors = rows.find(anchor_component);
  if (anchors != nullptr && !rows.components().has_all({position_component, attached_component}))
    throw InputError("damaged data: an entity has an anchor, but no place or parent");
  for (std::uint32_t row = 0; is_applied && rows.components().has(position_component) && row < rows.size();
       ++row) {
    const Position place = anchors != nullptr ? anchors->as<Anchor>()[row].root : positions_of(rows)[row];
    Position confined = place;
    plan.domain.confine({&confined, 1});
    if (confined != place)
      refuse(row, fmt::format("({}, {}, {}) is outside WorldOptions::bounds", place.x, place.y, place.z));
  }
}

void check_message(const Plan& plan, const ChannelPlan& channel, MessageStage queue, const Envelope& envelope,
                   const std::optional<Area>& area, const void* value) {
  check_decoded(envelope, area.value_or(Area{}));
  Area copy = area.value_or(Area{});
  if (envelope.has_area() != area.has_value()) throw InputError("damaged data: a message lacks its area");
  if (const auto problem = normalise(copy, plan.domain))
    throw InputError(fmt::format("a {} does not fit the game: {}", channel.name, *problem));
  if ((queue == MessageStage::calls || route_target_of(channel, envelope).route == Route::service) &&
      !channel.service)
    throw InputError(
        fmt::format("a {} waits for a service, but the game has none that takes it", channel.name));
  if ((queue == MessageStage::timeouts || queue == MessageStage::output_timeouts) &&
      envelope.reason != ReturnReason::timed_out)
    throw InputError("damaged data: a time-out is none");
  if (queue != MessageStage::output_changes) return;
  if (envelope.route != Route::entity || envelope.recipient)
    throw InputError("damaged data: a change is for no entity");
  if (const auto problem = plan.problem_with(channel.type, value); problem && brings_value(envelope))
    throw InputError("a layer's change does not fit the game: " + *problem);
}

void check_assets(const Plan& plan, const Manifest& manifest) {
  for (const auto& resource : plan.resources) {
    const auto saved = manifest.asset_hashes.find(std::string{resource.name});
    if (saved == manifest.asset_hashes.end() || saved->second == resource.content_hash) continue;
    throw InputError(fmt::format(
        "the asset {} has changed since the world was saved; if that is meant, pass --allow-changed-assets",
        resource.name));
  }
}

}  // namespace shardless::persistence
