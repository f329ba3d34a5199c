#include "cell/plan/channels.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <algorithm>

namespace shardless {
namespace {

ChannelPlan::Kind kind_of(bool is_event) {
  return is_event ? ChannelPlan::Kind::event : ChannelPlan::Kind::message;
}

}  // namespace

bool ChannelPlan::claimed_by(const ComponentSet& components) const {
  return std::ranges::any_of(claims, [&](const Filter& filter) { return filter.matches(components); });
}

void Channels::declare(const detail::MessageDefinition& message) {
  if (message.inbox_limit == 0U)
    throw UsageError(fmt::format("the inbox_limit of {} is 0; it must be at least 1", message.type->name));
  ChannelPlan& plan = channels_[add({message.type})];
  plan.inbox_limit = message.inbox_limit.value_or(plan.inbox_limit);
  plan.is_optional = plan.is_optional || !message.needs_reader;
}

ChannelIndex Channels::add(const detail::Channel& channel, bool is_event) {
  if (const auto known = find(channel, is_event)) return *known;
  const bool derived = channel.returned || channel.unclaimed;
  if (is_event && derived)
    throw UsageError(fmt::format("the event {} can be neither Returned nor Unclaimed", channel.type->name));
  const ChannelIndex before = derived ? add({channel.type, channel.returned && channel.unclaimed}) : 0;

  const auto index = static_cast<ChannelIndex>(channels_.size());
  ChannelPlan plan{.channel = channel, .kind = kind_of(is_event), .name = std::string{channel.type->name}};
  plan.type = (is_event ? event_types_ : types_).add(*channel.type);
  if (derived) {
    plan.name = fmt::format("{}<{}>", channel.unclaimed ? "Unclaimed" : "Returned", channels_[before].name);
    (channel.unclaimed ? channels_[before].unclaimed : channels_[before].returned) = index;
  } else if (!is_event) {
    first_channels_.push_back(index);
  }
  channels_.push_back(std::move(plan));
  return index;
}

void Channels::add_layer_changes(const Schema& components) {
  first_layer_change_ = static_cast<ChannelIndex>(size());
  for (std::size_t index = 0; index < components.size(); ++index) {
    const auto component = static_cast<TypeIndex>(index);
    const ValueType* type = components[component].type;
    channels_.push_back({.channel = {type},
                         .kind = ChannelPlan::Kind::layer_change,
                         .name = fmt::format("Landing<{}>", type->name),
                         .type = component});
  }
}

std::optional<ChannelIndex> Channels::find(const detail::Channel& channel, bool is_event) const {
  const auto found = std::ranges::find_if(channels_, [&](const ChannelPlan& plan) {
    return plan.channel.type == channel.type && plan.channel.returned == channel.returned &&
           plan.channel.unclaimed == channel.unclaimed && plan.kind == kind_of(is_event);
  });
  if (found == channels_.end()) return std::nullopt;
  return static_cast<ChannelIndex>(found - channels_.begin());
}

std::optional<ChannelIndex> Channels::for_sending(std::string_view type_name) const {
  const auto type = types_.find(type_name);
  return type ? std::optional{first_channels_[*type]} : std::nullopt;
}

ChannelIndex Channels::read_index(ByteReader& in) const {
  const std::uint64_t index = in.count();
  if (index >= size() || channels_[index].is_event())
    throw InputError(fmt::format("damaged data: there is no channel {}", index));
  return static_cast<ChannelIndex>(index);
}

bool Channels::receives(const ComponentSet& components) const {
  return std::ranges::any_of(
      channels_, [&](const ChannelPlan& plan) { return !plan.is_event() && plan.claimed_by(components); });
}

}  // namespace shardless
