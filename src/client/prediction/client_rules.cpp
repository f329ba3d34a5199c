#include "client/prediction/client_rules.hpp"

#include <shardless/core/error.hpp>
#include <shardless/gateway/serve.hpp>
#include <shardless/shooter/hit_points.hpp>

#include <fmt/format.h>

namespace shardless::shooter {
namespace {

using detail::GameDefinition;
using detail::Parameter;
using detail::SystemDefinition;
using detail::value_type;
using detail::ValueType;

bool hides_fields(const Shape& shape) {
  return shape.packing.audience == Audience::nobody || std::ranges::any_of(shape.parts, hides_fields);
}

bool has_parameter(std::span<const SystemDefinition> systems, const auto& matches) {
  return std::ranges::any_of(systems, [&](const SystemDefinition& system) {
    return std::ranges::any_of(system.parameters,
                               [&](const Parameter& parameter) { return matches(system, parameter); });
  });
}

/// Finds why a client cannot run a system.
class RuleCheck {
 public:
  RuleCheck(const GameDefinition& game, const Protocol& protocol, const ValueType& controls)
      : game_(&game), protocol_(&protocol), controls_(&controls) {}

  void check(const SystemDefinition& system) const {
    for (const Parameter& parameter : system.parameters) {
      std::string problem = problem_with(parameter, system.is_shared);
      for (const detail::QueryTerm& term : parameter.terms) {
        if (problem.empty()) problem = system.is_shared ? shared_problem(term, parameter) : own_problem(term);
      }
      if (!problem.empty())
        throw UsageError(fmt::format("the {} system '{}' {}", system.is_shared ? "shared" : "client-only",
                                     system.name, problem));
    }
  }

 private:
  std::string problem_with(const Parameter& parameter, bool is_shared) const {
    if (parameter.kind == Parameter::Kind::cell) return "takes Cell&, but a client runs no hooks";
    if (parameter.kind == Parameter::Kind::events && parameter.channel.type == &value_type<HealthChange>)
      return "pushes HealthChange, but only the server changes health; send it as a message";
    if (parameter.kind != Parameter::Kind::resource) return {};
    const auto resource =
        std::ranges::find(game_->resources, parameter.resource, &detail::ResourceDefinition::type);
    if (resource != game_->resources.end() && resource->kind == detail::ResourceDefinition::Kind::global)
      return fmt::format("takes the global {}, which clients lack; keep it in a component", resource->name);
    const auto writes_it_alone = [&](const SystemDefinition& writer, const Parameter& written) {
      return !writer.is_shared && written.writes && written.resource == parameter.resource;
    };
    if (has_parameter(game_->systems, writes_it_alone) ||
        (is_shared && has_parameter(game_->client_systems, writes_it_alone)))
      return fmt::format("takes {}, which a system writes that is not shared", parameter.resource_name);
    return {};
  }

  std::string shared_problem(const detail::QueryTerm& term, const Parameter& parameter) const {
    const ValueType& type = *term.type;
    if (&type == &value_type<HitPoints> && term.use == detail::Use::write)
      return "writes HitPoints, but only the server changes health; send a HealthChange";
    if (&type == &value_type<Position> ||
        (parameter.kind != Parameter::Kind::near && is_given(type, *controls_)))
      return {};
    const auto& components = protocol_->definition().components;
    const auto sent = std::ranges::find(components, &type, &detail::ProtocolDefinition::Component::type);
    if (sent == components.end())
      return fmt::format("uses {0}, which could not be corrected; add replicate<{0}>() to the protocol",
                         type.name);
    if (sent->packing.audience == Audience::nobody || hides_fields(type.shape()))
      return fmt::format("uses {}, which has server_only fields; owner_only would do", type.name);
    return {};
  }

  std::string own_problem(const detail::QueryTerm& term) const {
    const auto shares_it = [&](const SystemDefinition& system, const Parameter& parameter) {
      return system.is_shared &&
             std::ranges::count(parameter.terms, term.type, &detail::QueryTerm::type) != 0;
    };
    if (term.use != detail::Use::write || !has_parameter(game_->systems, shares_it)) return {};
    return fmt::format("writes {}, which is predicted; give it a component of its own", term.type->name);
  }

  const GameDefinition* game_;
  const Protocol* protocol_;
  const ValueType* controls_;
};

/// A shared system may spawn, send and push what only the server reads.
void declare_server_types(const GameDefinition& game, GameDefinition& rules) {
  for (const auto* systems : {&game.systems, &game.background_systems}) {
    for (const SystemDefinition& system : *systems) {
      for (const Parameter& parameter : system.parameters) {
        for (const detail::QueryTerm& term : parameter.terms)
          rules.components.push_back({term.type, std::nullopt, false});
        if (parameter.kind == Parameter::Kind::inbox || parameter.kind == Parameter::Kind::mail)
          rules.messages.push_back({parameter.channel.type, 1});
      }
    }
  }
}

void drain_server_events(GameDefinition& rules) {
  for (const SystemDefinition& system : std::vector{rules.systems}) {
    for (const Parameter& pushed : system.parameters) {
      const auto drains = [&](const SystemDefinition&, const Parameter& parameter) {
        return parameter.kind == Parameter::Kind::drain && parameter.channel.type == pushed.channel.type;
      };
      if (pushed.kind != Parameter::Kind::events || has_parameter(rules.systems, drains)) continue;
      rules.systems.push_back({fmt::format("drop {}", pushed.channel.type->name),
                               {{.kind = Parameter::Kind::drain, .channel = pushed.channel}},
                               [](void* const*) {}});
    }
  }
}

}  // namespace

bool is_given(const ValueType& type, const ValueType& controls) {
  return &type == &controls || &type == &value_type<Avatar> || &type == &value_type<Owner> ||
         &type == &value_type<Predicted>;
}

bool is_replicated(const ValueType& type, const Protocol& protocol) {
  return &type == &value_type<Position> ||
         std::ranges::count(protocol.definition().components, &type,
                            &detail::ProtocolDefinition::Component::type) != 0;
}

GameDefinition client_rules(const Game& game, const Protocol& protocol, const ValueType& controls,
                            const bool* is_replaying) {
  const GameDefinition& whole = game.definition();
  if (std::ranges::none_of(whole.systems, [&](const SystemDefinition& system) {
        return !system.parameters.empty() &&
               std::ranges::count(system.parameters.front().terms, &controls, &detail::QueryTerm::type) != 0;
      }))
    throw UsageError("the game takes no inputs of this type; make it with shooter::game<Input>");

  GameDefinition rules{.world = whole.world,
                       .components = whole.components,
                       .resources = whole.resources,
                       .messages = whole.messages,
                       .client_bound = {&value_type<Kick>},
                       .max_client_bound = protocol.definition().options.max_message};
  rules.world.attachment_reach = 0;
  for (const auto& component : protocol.definition().components)
    rules.components.push_back({component.type, std::nullopt, false});
  for (const auto& message : protocol.definition().to_clients) rules.client_bound.push_back(message.type);
  declare_server_types(whole, rules);

  const RuleCheck checker{whole, protocol, controls};
  for (const SystemDefinition& system : whole.systems) {
    if (system.is_shared) checker.check(rules.systems.emplace_back(system));
  }
  for (const SystemDefinition& system : whole.client_systems) {
    checker.check(system);
    rules.systems.emplace_back(system).call = [call = system.call, is_replaying](void* const* arguments) {
      if (!*is_replaying) call(arguments);
    };
  }
  drain_server_events(rules);
  return rules;
}

}  // namespace shardless::shooter
