#pragma once

#include "world/tick/timings.hpp"

/// Finding entities between two ticks. Each worker reads its own columns, and only what is found travels.
namespace shardless {

class World;

struct IdSearch {
  std::optional<TypeIndex> component{};
  EntityId after{};
  std::size_t limit = 0;

  static void describe(auto& field) {
    field("component", &IdSearch::component);
    field("after", &IdSearch::after);
    field("limit", &IdSearch::limit);
  }
};

struct FoundIds {
  /// Of all that have the component.
  std::size_t count = 0;
  /// The lowest, in order.
  std::vector<EntityId> ids{};

  static void describe(auto& field) {
    field("count", &FoundIds::count);
    field("ids", &FoundIds::ids);
  }
};

FoundIds search_ids(const World& world, const IdSearch& search);

struct FoundEntity {
  CellGauge cell{};
  /// Encoded.
  std::map<TypeIndex, Bytes> components{};

  static void describe(auto& field) {
    field("cell", &FoundEntity::cell);
    field("components", &FoundEntity::components);
  }
};

/// It reads through all ids, since the cells' own maps of them would cost memory and time from then on.
std::optional<FoundEntity> look_up(const World& world, EntityId id);

/// The smallest box around all positions in the space, if there are any.
std::optional<Box> extent_of(const World& world, EntityId space);

}  // namespace shardless
