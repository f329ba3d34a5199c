#pragma once

#include <shardless/core/entity_id.hpp>
#include <shardless/core/position.hpp>

#include <optional>
#include <string>
#include <vector>

/// What a gateway tells the inspector. The fields' names are those of the JSON API.
namespace shardless::gateway {

struct ClientSummary {
  /// In decimal.
  std::string user{};
  EntityId avatar{};
  EntityId space{};
  std::string address{};
  double seconds = 0;
  double round_trip_ms = 0;
  double loss = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t bytes_received = 0;
  std::size_t in_view = 0;
  std::size_t queued_bytes = 0;

  static void describe(auto& field) {
    field("user", &ClientSummary::user);
    field("avatar", &ClientSummary::avatar);
    field("space", &ClientSummary::space);
    field("address", &ClientSummary::address);
    field("seconds", &ClientSummary::seconds);
    field("round_trip_ms", &ClientSummary::round_trip_ms);
    field("loss", &ClientSummary::loss);
    field("bytes_sent", &ClientSummary::bytes_sent);
    field("bytes_received", &ClientSummary::bytes_received);
    field("in_view", &ClientSummary::in_view);
    field("queued_bytes", &ClientSummary::queued_bytes);
  }
};

/// Placed in the world.
struct InterestShape {
  std::string kind{};
  Position centre{};
  double radius = 0;
  double margin = 0;
  DVec3 half_sides{};
  DVec3 direction{};
  double half_angle = 0;
  double hz = 0;
  bool is_negated = false;

  static void describe(auto& field) {
    field("kind", &InterestShape::kind);
    field("centre", &InterestShape::centre);
    field("radius", &InterestShape::radius);
    field("margin", &InterestShape::margin);
    field("half_sides", &InterestShape::half_sides);
    field("direction", &InterestShape::direction);
    field("half_angle", &InterestShape::half_angle);
    field("hz", &InterestShape::hz);
    field("is_negated", &InterestShape::is_negated);
  }
};

struct SentEntity {
  EntityId id{};
  std::optional<Position> position{};
  double hz = 0;

  static void describe(auto& field) {
    field("id", &SentEntity::id);
    field("position", &SentEntity::position);
    field("hz", &SentEntity::hz);
  }
};

struct ComponentBytes {
  std::string name{};
  std::uint64_t bytes = 0;

  static void describe(auto& field) {
    field("name", &ComponentBytes::name);
    field("bytes", &ComponentBytes::bytes);
  }
};

struct ClientDetails {
  static constexpr std::size_t max_entities = 10'000;

  ClientSummary client{};
  std::optional<Position> origin{};
  std::vector<InterestShape> shapes{};
  std::vector<SentEntity> entities{};
  std::vector<ComponentBytes> components{};
  double seconds_counted = 0;

  static void describe(auto& field) {
    field("client", &ClientDetails::client);
    field("origin", &ClientDetails::origin);
    field("shapes", &ClientDetails::shapes);
    field("entities", &ClientDetails::entities);
    field("components", &ClientDetails::components);
    field("seconds_counted", &ClientDetails::seconds_counted);
  }
};

}  // namespace shardless::gateway
