#pragma once

#include "gateway/sessions.hpp"

#include <shardless/sim/cell_info.hpp>
#include <shardless/sim/envelope.hpp>

/// What passes between a gateway and the world. Both ends have the same build.
namespace shardless::gateway {

/// One reason for a gateway to be sent an entity.
struct Want {
  enum class Kind : std::uint8_t { tile, user, entity, component, everything, cells };

  /// A square of the plane, whose side is two to the power of `level`.
  static Want tile(unsigned level, std::int64_t x, std::int64_t y) {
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

  Kind kind = Kind::tile;
  std::uint8_t level = 0;
  std::uint64_t key = 0;

  friend auto operator<=>(const Want&, const Want&) = default;
  template <class State>
  friend State AbslHashValue(State state, const Want& want) {  // NOLINT(*-identifier-naming)
    return State::combine(std::move(state), want.key, (want.level << 8U) | static_cast<unsigned>(want.kind));
  }
  static void describe(auto& field) {
    field("kind", &Want::kind);
    field("level", &Want::level);
    field("key", &Want::key);
  }
};

/// Each want with whether it now holds, in the order in which they changed.
using WantChanges = std::vector<std::pair<Want, bool>>;

/// Something that a client has done.
struct Deed {
  /// `presence` only says that the connection is still there.
  enum class Kind : std::uint8_t { connect, disconnect, message, presence };

  Kind kind = Kind::message;
  UserId user{};
  std::uint64_t connection = 0;
  /// Of a message's input, a token's data, or the ticks that a user who has gone has to come back in.
  std::uint32_t size = 0;

  static void describe(auto& field) {
    field("kind", &Deed::kind);
    field("user", &Deed::user);
    field("connection", &Deed::connection);
    field("size", &Deed::size);
  }
};

/// Deeds that enter one tick together. A gateway numbers them from 1.
struct Bundle {
  static constexpr std::size_t max_deeds = 16'384;

  std::uint64_t serial = 0;
  std::vector<Deed> deeds{};
  /// Those of all deeds, one after the other.
  Bytes bytes{};

  static void describe(auto& field) {
    field("serial", &Bundle::serial);
    field("deeds", &Bundle::deeds);
    field("bytes", &Bundle::bytes);
  }
};

/// A tick has taken a gateway's bundles up to this one.
struct Receipt {
  GatewayId gateway = 0;
  std::uint64_t serial = 0;
  std::uint64_t tick = 0;

  static void describe(auto& field) {
    field("gateway", &Receipt::gateway);
    field("serial", &Receipt::serial);
    field("tick", &Receipt::tick);
  }
};

/// What a gateway has had of the world in earlier epochs.
struct Past {
  /// The last tick that it has published, and the last that it knows to be durable.
  std::uint64_t published = 0;
  std::uint64_t durable = 0;
  /// Of all gateways, for the ticks between the two.
  std::vector<Receipt> receipts{};

  static void describe(auto& field) {
    field("published", &Past::published);
    field("durable", &Past::durable);
    field("receipts", &Past::receipts);
  }
};

/// From a gateway to the first worker. The first of an epoch has all its wants, and all bundles that are not
/// durable.
struct Upload {
  std::vector<Bundle> bundles{};
  WantChanges wants{};
  std::optional<Past> past{};

  bool empty() const { return bundles.empty() && wants.empty(); }
  static void describe(auto& field) {
    field("bundles", &Upload::bundles);
    field("wants", &Upload::wants);
    field("past", &Upload::past);
  }
};

/// From the first worker to all, before a tick: how to feed one gateway from then on.
struct FeedOrder {
  static constexpr std::uint64_t never = UINT64_MAX;

  GatewayId gateway = 0;
  bool ends = false;
  WantChanges wants{};
  /// Before this tick, it is sent no entities.
  std::uint64_t entities_from = never;

  static void describe(auto& field) {
    field("gateway", &FeedOrder::gateway);
    field("ends", &FeedOrder::ends);
    field("wants", &FeedOrder::wants);
    field("entities_from", &FeedOrder::entities_from);
  }
};

/// A message for clients.
struct Dispatch {
  detail::Envelope envelope{};
  std::uint16_t type = 0;
  Bytes bytes{};

  static void describe(auto& field) {
    field("envelope", &Dispatch::envelope);
    field("type", &Dispatch::type);
    field("bytes", &Dispatch::bytes);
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

/// What the first worker adds to its piece.
struct Ledger {
  /// Of all the tick's inputs.
  std::uint64_t input_hash = 0;
  std::uint64_t durable = 0;
  std::vector<Receipt> receipts{};
  std::vector<Eviction> evictions{};
  /// Gateways whose past the world cannot join up with.
  std::vector<GatewayId> disowned{};
  std::size_t entities = 0;
  std::size_t handovers = 0;

  static void describe(auto& field) {
    field("input_hash", &Ledger::input_hash);
    field("durable", &Ledger::durable);
    field("receipts", &Ledger::receipts);
    field("evictions", &Ledger::evictions);
    field("disowned", &Ledger::disowned);
    field("entities", &Ledger::entities);
    field("handovers", &Ledger::handovers);
  }
};

/// What one process has for one gateway after one tick.
struct Piece {
  std::uint64_t tick = 0;
  std::vector<Dispatch> dispatches{};
  std::vector<std::pair<CellInfo, Bytes>> cell_bytes{};
  bool has_entities = false;
  /// Those that are new to the gateway or may have changed; see `write_entities`.
  std::vector<Bytes> entities{};
  /// Those that a cell no longer sends. Another may, in the same tick.
  std::vector<EntityId> released{};
  std::vector<EntityId> destroyed{};
  std::optional<std::vector<CellInfo>> cells{};
  std::optional<Ledger> ledger{};

  static void describe(auto& field) {
    field("tick", &Piece::tick);
    field("dispatches", &Piece::dispatches);
    field("cell_bytes", &Piece::cell_bytes);
    field("has_entities", &Piece::has_entities);
    field("entities", &Piece::entities);
    field("released", &Piece::released);
    field("destroyed", &Piece::destroyed);
    field("cells", &Piece::cells);
    field("ledger", &Piece::ledger);
  }
};

}  // namespace shardless::gateway
