#pragma once

#include "replication/user_sessions.hpp"
#include "space/partition.hpp"

#include <shardless/sim/cell_info.hpp>
#include <shardless/sim/envelope.hpp>

/// What passes between a gateway and the world. Both ends have the same build.
namespace shardless::replication {

/// One reason for a gateway to be sent an entity.
struct SubscriptionKey {
  enum class Kind : std::uint8_t { tile, user, entity, component, everything, cells, space };

  /// A square of the plane, whose side is two to the power of `level`.
  static SubscriptionKey tile(unsigned level, std::int64_t x, std::int64_t y) {
    return {Kind::tile, static_cast<std::uint8_t>(level),
            (static_cast<std::uint64_t>(x) << 32U) | static_cast<std::uint32_t>(y)};
  }
  static std::int64_t tile_of(double coordinate, unsigned level) {
    return static_cast<std::int64_t>(std::floor(coordinate)) >> level;
  }
  Box tile_bounds() const {
    const auto side = static_cast<double>(std::uint64_t{1} << level);
    const Position corner{static_cast<std::int32_t>(key >> 32U) * side,
                          static_cast<std::int32_t>(key) * side};
    return {corner, corner + DVec2{side}};
  }

  /// Whether it is for the entities of one space.
  bool is_per_space() const {
    return kind == Kind::tile || kind == Kind::component || kind == Kind::everything;
  }

  Kind kind = Kind::tile;
  std::uint8_t level = 0;
  std::uint64_t key = 0;

  friend auto operator<=>(const SubscriptionKey&, const SubscriptionKey&) = default;
  template <class State>
  friend State AbslHashValue(State state, const SubscriptionKey& of) {  // NOLINT(*-identifier-naming)
    return State::combine(std::move(state), of.key, (of.level << 8U) | static_cast<unsigned>(of.kind));
  }
  static void describe(auto& field) {
    field("kind", &SubscriptionKey::kind);
    field("level", &SubscriptionKey::level);
    field("key", &SubscriptionKey::key);
  }
};

/// Each key with whether it is now subscribed to, in the order in which they changed. One that `is_per_space`
/// is for the open world, unless it comes straight after a key of the kind `space`.
using SubscriptionChanges = std::vector<std::pair<SubscriptionKey, bool>>;

/// Something that a client has done.
struct ClientEvent {
  /// `presence` only says that the connection is still there.
  enum class Kind : std::uint8_t { connect, disconnect, message, presence };

  Kind kind = Kind::message;
  UserId user{};
  std::uint64_t connection = 0;
  /// Of a message's input, a token's data, or the ticks that a user who has gone has to come back in.
  std::uint32_t size = 0;

  static void describe(auto& field) {
    field("kind", &ClientEvent::kind);
    field("user", &ClientEvent::user);
    field("connection", &ClientEvent::connection);
    field("size", &ClientEvent::size);
  }
};

/// Client events that enter one tick together. A gateway numbers them from 1.
struct InputBatch {
  static constexpr std::size_t max_events = 16'384;

  std::uint64_t serial = 0;
  std::vector<ClientEvent> events{};
  /// Those of all client events, one after the other.
  Bytes bytes{};

  static void describe(auto& field) {
    field("serial", &InputBatch::serial);
    field("events", &InputBatch::events);
    field("bytes", &InputBatch::bytes);
  }
};

/// The gateway keeps a batch until it is durable, and the world reads that same one.
using SharedBatch = std::shared_ptr<const InputBatch>;

/// A tick has taken a gateway's batches up to this one.
struct BatchAck {
  GatewayId gateway = 0;
  std::uint64_t serial = 0;
  std::uint64_t tick = 0;

  static void describe(auto& field) {
    field("gateway", &BatchAck::gateway);
    field("serial", &BatchAck::serial);
    field("tick", &BatchAck::tick);
  }
};

/// What a gateway has had of the world in earlier epochs.
struct ResumeState {
  /// The last tick that it has published, and the last that it knows to be durable.
  std::uint64_t published = 0;
  std::uint64_t durable = 0;
  /// Of all gateways, for the ticks between the two.
  std::vector<BatchAck> batch_acks{};
  /// The last tick that it need not be sent again. It is below `published` during a recovery.
  std::uint64_t confirmed = 0;

  static void describe(auto& field) {
    field("published", &ResumeState::published);
    field("durable", &ResumeState::durable);
    field("batch_acks", &ResumeState::batch_acks);
    field("confirmed", &ResumeState::confirmed);
  }
};

/// From a gateway to the first worker. The first of an epoch has all its subscriptions, and all batches that
/// are not durable.
struct Upload {
  std::vector<SharedBatch> batches{};
  SubscriptionChanges subscriptions{};
  std::optional<ResumeState> resume{};

  bool empty() const { return batches.empty() && subscriptions.empty(); }
};

Bytes encode_upload(const Upload& upload);
Upload decode_upload(std::span<const std::byte> bytes);

/// The world holds the ticks that a gateway has yet to take, and gives it up once it is further behind.
inline constexpr double max_gateway_lag_seconds = 10;

/// From the first worker to all, before a tick: what to publish to one gateway from then on.
struct PublishOrder {
  static constexpr std::uint64_t never = UINT64_MAX;

  GatewayId gateway = 0;
  bool ends = false;
  SubscriptionChanges subscriptions{};
  /// Before this tick, it is sent no entities.
  std::uint64_t entities_from = never;

  static void describe(auto& field) {
    field("gateway", &PublishOrder::gateway);
    field("ends", &PublishOrder::ends);
    field("subscriptions", &PublishOrder::subscriptions);
    field("entities_from", &PublishOrder::entities_from);
  }
};

/// A message for clients.
struct OutboundMessage {
  detail::Envelope envelope{};
  std::uint16_t type = 0;
  Bytes bytes{};

  static void describe(auto& field) {
    field("envelope", &OutboundMessage::envelope);
    field("type", &OutboundMessage::type);
    field("bytes", &OutboundMessage::bytes);
  }
};

/// A connection that the world does not count as its user's.
struct Eviction {
  UserId user{};
  std::uint64_t connection = 0;
  /// Whether the user has another. If not, the client is to connect again.
  bool is_replaced = false;

  friend bool operator==(const Eviction&, const Eviction&) = default;
  static void describe(auto& field) {
    field("user", &Eviction::user);
    field("connection", &Eviction::connection);
    field("is_replaced", &Eviction::is_replaced);
  }
};

/// What the first worker adds to its `TickDelta`.
struct TickAck {
  /// Of all the tick's inputs.
  std::uint64_t input_hash = 0;
  std::uint64_t durable = 0;
  std::vector<BatchAck> batch_acks{};
  std::vector<Eviction> evictions{};
  /// Gateways whose past the world cannot join up with.
  std::vector<GatewayId> rejected{};
  std::size_t entities = 0;
  std::size_t handovers = 0;

  static void describe(auto& field) {
    field("input_hash", &TickAck::input_hash);
    field("durable", &TickAck::durable);
    field("batch_acks", &TickAck::batch_acks);
    field("evictions", &TickAck::evictions);
    field("rejected", &TickAck::rejected);
    field("entities", &TickAck::entities);
    field("handovers", &TickAck::handovers);
  }
};

/// What one process has for one gateway after one tick.
struct TickDelta {
  std::uint64_t tick = 0;
  std::vector<OutboundMessage> outbound_messages{};
  std::vector<std::pair<CellInfo, Bytes>> cell_bytes{};
  bool has_entities = false;
  /// Those that are new to the gateway or may have changed; see `write_entities`.
  std::vector<Bytes> entities{};
  /// Those that a cell no longer sends. Another may, in the same tick.
  std::vector<EntityId> released{};
  std::vector<EntityId> destroyed{};
  std::optional<std::vector<std::pair<CellKey, CellInfo>>> cells{};
  std::optional<TickAck> tick_ack{};

  static void describe(auto& field) {
    field("tick", &TickDelta::tick);
    field("outbound_messages", &TickDelta::outbound_messages);
    field("cell_bytes", &TickDelta::cell_bytes);
    field("has_entities", &TickDelta::has_entities);
    field("entities", &TickDelta::entities);
    field("released", &TickDelta::released);
    field("destroyed", &TickDelta::destroyed);
    field("cells", &TickDelta::cells);
    field("tick_ack", &TickDelta::tick_ack);
  }
};

}  // namespace shardless::replication
