#include "replication/replication_schema.hpp"

#include "protocol/format/exact_copies.hpp"

namespace shardless::replication {
namespace {

const detail::GatewayDefinition& gateway_definition(const Game& game) {
  if (!game.definition().gateway) throw UsageError("the game has no clients; call serve(game, protocol)");
  return *game.definition().gateway;
}

/// Systems may be added after `serve`, so only a plan knows what is predicted.
protocol::WireSchema schema_for(const Game& game, const Plan& plan) {
  return protocol::with_exact_copies(gateway_definition(game).schema, [&](std::string_view name) {
    return plan.prediction.shared_components.has(plan.components.find(name).value());
  });
}

/// Hooks can read any type.
bool may_read(const Plan& plan, ChannelIndex index) {
  const ChannelPlan& channel = plan.channels[index];
  return plan.hooks.any || !channel.claims.empty() || channel.cells_read || channel.unclaimed.has_value();
}

}  // namespace

ReplicationSchema::ReplicationSchema(const Game& game)
    : plan(game.definition()),
      wire_schema(schema_for(game, plan)),
      layout(wire_schema.components),
      wire_messages(plan.channels.size(), kick_type),
      rate_limits(gateway_definition(game).schema.from_clients.size()),
      interest_component(plan.components.index_of(detail::value_type<Interest>)),
      owner_component(plan.components.index_of(detail::value_type<Owner>)),
      teleports_component(plan.components.index_of(detail::value_type<Teleports>)),
      always_component(plan.components.index_of(detail::value_type<AlwaysRelevant>)),
      cached{avatar_component, anchor_component, in_space_component, owner_component, teleports_component},
      definition_(game.definition().gateway) {
  for (std::size_t wire = 0; wire < layout.components.size(); ++wire) {
    const std::string& name = schema().components[layout.components[wire].original.value_or(wire)].name;
    cached.add(components.emplace_back(plan.components.find(name).value()));
  }
  for (std::size_t index = 0; index < schema().to_clients.size(); ++index)
    wire_messages[plan.channels.for_sending(schema().to_clients[index].name).value()] =
        static_cast<std::uint16_t>(index);
  for (const auto& [type, limits] : definition_->protocol.definition().from_clients)
    rate_limits[protocol::find_type(schema().from_clients, type->name).value()] = limits.per_second;
  const Box& bounds = plan.domain.bounds();
  for (int axis = 0; axis < plan.world.dimensions; ++axis) {
    if (!plan.domain.wraps(axis)) continue;
    wrap_sides[axis] = bounds.max[axis] - bounds.min[axis];
    wraps_per_unit_[axis] = 1 / wrap_sides[axis];
  }
}

bool ReplicationSchema::has_wire_component(const ComponentSet& entity_components, std::size_t wire) const {
  return entity_components.has(components[wire]) &&
         (!layout.components[wire].original ||
          entity_components.has(plan.components.index_of(detail::value_type<Predicted>)));
}

std::uint64_t ReplicationSchema::ticks_in(double seconds) const {
  return static_cast<std::uint64_t>(
      std::clamp(std::ceil(seconds * plan.world.tick_hz), 0.0, double{UINT32_MAX}));
}

std::optional<DVec3> ReplicationSchema::direction(DVec3 way) const {
  if (plan.world.dimensions == 2) way.z = 0;
  const double size = length(way);
  return size > 0 && std::isfinite(size) ? std::optional{way / size} : std::nullopt;
}

std::vector<std::string_view> ReplicationSchema::unread_messages() const {
  std::vector<std::string_view> names;
  for (const auto& message : definition_->protocol.definition().from_clients) {
    const ChannelIndex channel = plan.channels.for_sending(*message.type);
    const auto layer_reads = [&](const auto& layer) { return may_read(*layer, channel); };
    if (!may_read(plan, channel) && std::ranges::none_of(plan.layers, layer_reads))
      names.push_back(message.type->name);
  }
  return names;
}

}  // namespace shardless::replication
