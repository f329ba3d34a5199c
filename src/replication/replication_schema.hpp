#pragma once

#include "cell/plan/plan.hpp"
#include "protocol/format/part_layout.hpp"

#include <shardless/gateway/serve.hpp>

namespace shardless {

struct detail::GatewayDefinition {
  Protocol protocol;
  GatewayOptions options;
  protocol::WireSchema schema;
};

namespace replication {

using protocol::PartMask;

/// How the types of a game with clients map to those on the wire. It never changes.
class ReplicationSchema {
 public:
  /// Stands for `Kick` among the wire's messages.
  static constexpr std::uint16_t kick_type = UINT16_MAX;

  /// Throws `UsageError` if the game has no clients.
  explicit ReplicationSchema(const Game& game);

  const GatewayOptions& options() const { return definition_->options; }
  const ProtocolOptions& protocol() const { return definition_->protocol.definition().options; }
  const protocol::WireSchema& schema() const { return wire_schema; }
  /// Only a `Predicted` entity has the exact copies of its components.
  bool has_wire_component(const ComponentSet& entity_components, std::size_t wire) const;
  std::uint64_t ticks_in(double seconds) const;
  /// The types that clients may send, and that the game surely never reads.
  std::vector<std::string_view> unread_messages() const;

  /// The shortest way from one position to another. It has no height in a 2D world.
  [[gnu::always_inline]] DVec3 offset(const Position& from, const Position& to) const {
    const auto along = [&](int axis) {
      const double way = to[axis] - from[axis];
      // Adding it rounds to a whole number, with neither a branch nor a call.
      constexpr double rounder = 0x1.8p52;
      return way - (wrap_sides[axis] * (((way * wraps_per_unit_[axis]) + rounder) - rounder));
    };
    return {along(0), along(1), plan.world.dimensions == 3 ? along(2) : 0};
  }

  /// As a unit vector, with no height in a 2D world. None if that leaves no direction.
  std::optional<DVec3> direction(DVec3 way) const;

  /// Calls `visit(centre)` for each place at which the disc lies over a wrapping world, or else once.
  void each_image(const Position& centre, double radius, const auto& visit) const {
    const Box& bounds = plan.domain.bounds();
    // A rider can lie beyond the edge.
    radius += plan.world.attachment_reach;
    std::array<std::array<double, 3>, 2> places{};
    std::array<std::size_t, 2> counts{};
    for (int axis = 0; axis < 2; ++axis) {
      const double side = wrap_sides[axis];
      double inside = centre[axis];
      if (side != 0 && (inside < bounds.min[axis] || inside > bounds.max[axis]))
        inside -= side * std::floor((inside - bounds.min[axis]) / side);
      places[axis][counts[axis]++] = inside;
      if (side != 0 && inside - radius <= bounds.min[axis]) places[axis][counts[axis]++] = inside + side;
      if (side != 0 && inside + radius >= bounds.max[axis]) places[axis][counts[axis]++] = inside - side;
    }
    for (const double x : std::span{places[0]}.first(counts[0])) {
      for (const double y : std::span{places[1]}.first(counts[1])) visit(DVec2{x, y});
    }
  }

  const Plan plan;
  const protocol::WireSchema wire_schema;
  const protocol::PartLayout layout;
  /// By wire component.
  std::vector<TypeIndex> components;
  /// By channel. Only those for clients have one.
  std::vector<std::uint16_t> wire_messages;
  /// By wire message from clients.
  std::vector<double> rate_limits;
  TypeIndex interest_component;
  TypeIndex owner_component;
  TypeIndex teleports_component;
  TypeIndex always_component;
  /// All whose values a gateway is sent.
  ComponentSet cached;
  /// Zero along an axis that does not wrap.
  DVec3 wrap_sides{};

 private:
  DVec3 wraps_per_unit_{};
  std::shared_ptr<const detail::GatewayDefinition> definition_;
};

}  // namespace replication
}  // namespace shardless
