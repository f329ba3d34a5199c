#include "protocol/format/roundings.hpp"
#include "replication/replication_schema.hpp"
#include "replication/user_sessions.hpp"

#include <fmt/format.h>

namespace shardless {
namespace {

void keep_sessions(Mail<replication::UserSessionChange> changes, replication::UserSessions& sessions) {
  for (const auto change : changes) {
    if (change->session) {
      sessions.by_user[change.sender().user] = *change->session;
    } else {
      sessions.by_user.erase(change.sender().user);
    }
  }
}

void check_gateway_option(std::string_view name, double value, double least) {
  if (!(value >= least && std::isfinite(value)))
    throw UsageError(fmt::format("GatewayOptions::{} is {}; it must be at least {}", name, value, least));
}

}  // namespace

void serve(Game& game, const Protocol& protocol, const GatewayOptions& options) {
  detail::GameDefinition& definition = game.definition();
  if (definition.gateway) throw UsageError("serve is called twice for one game");
  check_gateway_option("bytes_per_second", options.bytes_per_second, 100);
  check_gateway_option("input_bytes_per_second", options.input_bytes_per_second, 100);
  check_gateway_option("teleport_distance", options.teleport_distance, 0);
  check_gateway_option("reconnect_seconds", options.reconnect_seconds, 0);
  definition.gateway = std::make_shared<const detail::GatewayDefinition>(
      detail::GatewayDefinition{protocol, options, protocol::WireSchema::of(protocol)});

  game.component<Interest>().component<Owner>().component<Teleports>().component<AlwaysRelevant>();
  for (const auto& component : protocol.definition().components)
    definition.components.push_back({component.type, std::nullopt, false});
  definition.roundings = protocol::roundings_of(protocol, definition.gateway->schema);
  definition.position_step = protocol.definition().options.position_step;
  definition.teleport_distance = options.teleport_distance;

  // They go first, so that the game's own options for a message win.
  const auto declare = [&](const ValueType& type, bool needs_reader) {
    definition.messages.insert(definition.messages.begin(), {&type, std::nullopt, needs_reader});
  };
  definition.session_events = {&detail::value_type<Disconnected>, &detail::value_type<Connected>,
                               &detail::value_type<Reconnected>};
  for (const ValueType* event : definition.session_events) declare(*event, false);
  for (const auto& message : protocol.definition().from_clients) {
    if (std::ranges::count(definition.session_events, message.type) != 0)
      throw UsageError(fmt::format("only the gateway may send {}", message.type->name));
    declare(*message.type, true);
  }
  definition.client_bound.push_back(&detail::value_type<Kick>);
  for (const auto& message : protocol.definition().to_clients)
    definition.client_bound.push_back(message.type);
  definition.max_client_bound = protocol.definition().options.max_message;

  game.global<replication::UserSessions>().background("user sessions", keep_sessions);
  definition.resources.back().background_only = true;
}

}  // namespace shardless
