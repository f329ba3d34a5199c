// The parts of `Plan` that concern what the engine keeps about faults and requests.
#include "cell/messages/answered_requests.hpp"
#include "cell/plan/plan.hpp"

#include <map>

namespace shardless {
namespace {

bool holds_reply_to(const Shape& shape) {
  static const Shape wanted = shape_of<ReplyTo>();
  return shape.same_as(wanted) || std::ranges::any_of(shape.parts, holds_reply_to);
}

bool is_for_messages(const detail::Parameter& parameter) {
  return parameter.kind == detail::Parameter::Kind::inbox || parameter.kind == detail::Parameter::Kind::mail;
}

bool reads_a_type_in_two_layers(const detail::GameDefinition& game) {
  std::map<const ValueType*, std::size_t> layers;
  for (const detail::SystemDefinition& system : game.systems) {
    for (const detail::Parameter& parameter : system.parameters) {
      if (is_for_messages(parameter) &&
          layers.try_emplace(parameter.channel.type, system.layer).first->second != system.layer)
        return true;
    }
  }
  return false;
}

/// Which of a game's types have a `ReplyTo` in them.
class ReplyHolders {
 public:
  explicit ReplyHolders(const Plan& plan) : plan_(&plan) {
    for (std::size_t index = 0; index < plan.components.size(); ++index) {
      const auto component = static_cast<TypeIndex>(index);
      if (holds_reply_to(plan.components[component].shape)) components_.add(component);
    }
  }

  bool any() const {
    bool found = !components_.empty();
    for (const ChannelIndex channel : plan_->channels.indices()) found = found || in_channel(channel);
    for (std::size_t resource = 0; resource < plan_->resources.size(); ++resource)
      found = found || in_global(resource);
    return found;
  }

  bool are_seen_by(const SystemPlan& system) const {
    using Kind = detail::Parameter::Kind;
    const auto sees = [&](const Filter& filter) { return components_.has_any(filter.reads | filter.writes); };
    return std::ranges::any_of(system.arguments, [&](const SystemPlan::Argument& argument) {
      switch (argument.kind) {
        case Kind::inbox:
        case Kind::mail:
          return true;
        case Kind::drain:
          return in_channel(argument.channel) || sees(system.queries[argument.index].filter);
        case Kind::query:
          return sees(system.queries[argument.index].filter);
        case Kind::near:
          return sees(plan_->space.views[argument.index].filter);
        case Kind::resource:
          return in_global(argument.index);
        default:
          return false;
      }
    });
  }

 private:
  bool in_channel(ChannelIndex channel) const {
    return holds_reply_to(plan_->channels[channel].channel.type->shape());
  }
  bool in_global(std::size_t resource) const {
    const ValueType* type = plan_->resources[resource].plain_data;
    return type != nullptr && holds_reply_to(type->shape());
  }

  const Plan* plan_;
  ComponentSet components_;
};

}  // namespace

void Plan::add_engine_state(const detail::GameDefinition& game) {
  messaging.max_timers = game.max_timers;
  for (std::size_t index = 0; index < channels.size(); ++index) {
    ChannelPlan& plan = channels[index];
    if (plan.is_event() || plan.channel.returned || plan.channel.unclaimed) continue;
    plan.is_session_event = std::ranges::count(game.session_events, plan.channel.type) != 0;
    plan.ends_session = plan.is_session_event && game.session_events.front() == plan.channel.type;
  }
  for (const detail::SystemDefinition& system : game.systems) {
    for (const detail::Parameter& parameter : system.parameters) {
      faults.names_set_aside =
          faults.names_set_aside || std::ranges::any_of(parameter.terms, [](const detail::QueryTerm& term) {
            return term.type == &detail::value_type<SetAside> && term.use != detail::Use::without;
          });
    }
  }

  const ReplyHolders holders{*this};
  for (SystemPlan& system : schedule.systems) system.may_reply = holders.are_seen_by(system);
  // A saved world may have these from a build that needed them.
  Migration migration{migrations};
  if (holders.any() || reads_a_type_in_two_layers(game)) {
    messaging.answered_component = components.add(detail::value_type<AnsweredRequests>);
    messaging.answered_global = resources.size();
    resources.push_back(Game{}.global<AnsweredRequests>().definition().resources.back());
    resources.back().background_only = true;
    schedule.read_by_cells.push_back(false);
  } else {
    migration.dropped(std::string{AnsweredRequests::shardless_name});
  }
  if (channels.types().size() != 0) {
    faults.lost_tick_component = components.add(detail::value_type<LostTick>);
  } else {
    migration.dropped(std::string{LostTick::shardless_name});
  }
}

}  // namespace shardless
