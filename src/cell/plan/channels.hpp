#pragma once

#include "ecs/component_set.hpp"

#include <shardless/sim/game.hpp>

#include <ranges>

namespace shardless {

using ChannelIndex = std::uint16_t;

/// One type of message in one way of arriving, or one type of event, and who reads it.
struct ChannelPlan {
  /// A `layer_change` channel carries a layer's changes to one component.
  enum class Kind : std::uint8_t { message, event, layer_change };

  detail::Channel channel;
  Kind kind = Kind::message;
  /// Such as `Returned<Offer>`.
  std::string name{};
  TypeIndex type = 0;
  std::uint32_t inbox_limit = UINT32_MAX;
  /// An entity claims the channel if it matches any of these.
  std::vector<Filter> claims{};
  /// The systems that push the event.
  std::vector<std::size_t> producers{};
  /// Which of the plan's services takes it.
  std::optional<std::size_t> service{};
  /// In bytes. None if it may not be sent to clients.
  std::optional<std::size_t> max_to_clients{};
  bool cells_read = false;
  bool background_reads = false;
  /// Whether it needs no reader.
  bool is_optional = false;
  /// These two follow from `GameDefinition::session_events`.
  bool is_session_event = false;
  bool ends_session = false;
  /// Where a message goes on to. None if nobody would ever read it there.
  std::optional<ChannelIndex> returned{};
  std::optional<ChannelIndex> unclaimed{};

  bool is_event() const { return kind == Kind::event; }
  bool claimed_by(const ComponentSet& components) const;
};

/// All channels of a game.
class Channels {
 public:
  void declare(const detail::MessageDefinition& message);
  /// Also adds the channels that a message passes on its way to this one.
  ChannelIndex add(const detail::Channel& channel, bool is_event = false);
  /// Call it last.
  void add_layer_changes(const Schema& components);
  ChannelIndex for_layer_changes(TypeIndex component) const { return first_layer_change_ + component; }

  std::optional<ChannelIndex> find(const detail::Channel& channel, bool is_event = false) const;
  /// The channel that a message starts on. Throws `UsageError` for a type that the game does not know.
  ChannelIndex for_sending(const ValueType& type) const { return first_channels_[types_.index_of(type)]; }
  /// The same, but none for such a type.
  std::optional<ChannelIndex> find_for_sending(const ValueType& type) const {
    const auto index = types_.find(type);
    return index ? std::optional{first_channels_[*index]} : std::nullopt;
  }
  std::optional<ChannelIndex> for_sending(std::string_view type_name) const;
  /// Reads an index that came from outside.
  ChannelIndex read_index(ByteReader& in) const;

  const Schema& types() const { return types_; }
  std::size_t size() const { return channels_.size(); }
  auto indices() const { return std::views::iota(ChannelIndex{0}, static_cast<ChannelIndex>(size())); }
  ChannelPlan& operator[](std::size_t index) { return channels_[index]; }
  const ChannelPlan& operator[](std::size_t index) const { return channels_[index]; }

  /// Whether such an entity claims any message.
  bool receives(const ComponentSet& components) const;

 private:
  Schema types_{"message"};
  Schema event_types_{"event"};
  /// By type.
  std::vector<ChannelIndex> first_channels_;
  std::vector<ChannelPlan> channels_;
  ChannelIndex first_layer_change_ = 0;
};

}  // namespace shardless
