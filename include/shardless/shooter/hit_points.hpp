#pragma once

#include <shardless/core/entity_id.hpp>

namespace shardless::shooter {

/// The component that damage and healing act on. At zero the entity is dead, and stays so until the game sets
/// `value` itself.
struct HitPoints {
  std::int32_t value = 100;
  std::int32_t max = 100;

  static void describe(auto& field) {
    field("value", &HitPoints::value);
    field("max", &HitPoints::max);
  }
};

/// Healing, or damage if it is negative. Send it to any entity, or push it with `Events<HealthChange>`. Only
/// the server applies it.
struct HealthChange {
  std::int32_t amount = 0;
  EntityId by{};

  static void describe(auto& field) {
    field("amount", &HealthChange::amount);
    field("by", &HealthChange::by);
  }
};

/// The message that an entity gets in the tick after its `HitPoints` have reached zero.
struct Died {
  EntityId killer{};

  static void describe(auto& field) { field("killer", &Died::killer); }
};

}  // namespace shardless::shooter
