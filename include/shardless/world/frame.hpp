#pragma once

#include <shardless/core/position.hpp>
#include <shardless/detail/base/value_type.hpp>
#include <shardless/sim/cell_info.hpp>
#include <shardless/sim/fault.hpp>
#include <shardless/world/input.hpp>

#include <memory>

namespace shardless {

/// Counts for one tick. All but `entities`, `messages` and `deliveries` depend on the layout.
struct TickStatistics {
  std::size_t entities = 0;
  /// Those that are on their way and arrive in the next tick.
  std::size_t messages = 0;
  /// How often a message was put into an entity's inbox.
  std::size_t deliveries = 0;
  std::size_t cells = 0;
  std::size_t splits = 0;
  std::size_t merges = 0;
  /// Entities that changed cell, for whatever reason.
  std::size_t handovers = 0;
  std::size_t ghosts_sent = 0;
  /// Entities and ghosts that were put into a neighbour index.
  std::size_t indexed = 0;
  /// Between workers.
  std::size_t batches = 0;
  std::size_t batch_bytes = 0;
  /// What the workers had to say to all.
  std::size_t note_bytes = 0;

  static void describe(auto& field) {
    field("entities", &TickStatistics::entities);
    field("messages", &TickStatistics::messages);
    field("deliveries", &TickStatistics::deliveries);
    field("cells", &TickStatistics::cells);
    field("splits", &TickStatistics::splits);
    field("merges", &TickStatistics::merges);
    field("handovers", &TickStatistics::handovers);
    field("ghosts_sent", &TickStatistics::ghosts_sent);
    field("indexed", &TickStatistics::indexed);
    field("batches", &TickStatistics::batches);
    field("batch_bytes", &TickStatistics::batch_bytes);
    field("note_bytes", &TickStatistics::note_bytes);
  }
};

/// How many messages or events of one type were dropped in a tick, because nothing read them.
struct Dropped {
  /// Such as `Hit` or `Returned<Offer>`.
  std::string type{};
  std::uint64_t count = 0;

  friend auto operator<=>(const Dropped&, const Dropped&) = default;
  static void describe(auto& field) {
    field("type", &Dropped::type);
    field("count", &Dropped::count);
  }
};

/// A layer that had not finished when its changes were due, so that the whole world waited.
struct LateLayer {
  std::string name{};
  double seconds = 0;
};

/// End-of-tick copies of some entities that have the same components.
class ChangedRows {
 public:
  struct Column {
    const detail::ValueType* type;
    const void* values;
  };

  ChangedRows(std::shared_ptr<const void> storage, std::span<const EntityId> ids, std::vector<Column> columns)
      : storage_(std::move(storage)), ids_(ids), columns_(std::move(columns)) {}

  std::span<const EntityId> ids() const { return ids_; }

  /// Whether the entities have the component, if it was subscribed to.
  template <class Component>
  bool has() const {
    return find(detail::value_type<Component>) != nullptr;
  }

  /// One value for each id, or none if `has` is false.
  template <class Component>
  std::span<const Component> values() const {
    static_assert(!detail::Tag<Component>, "shardless: a tag has no values; ask has<Tag>()");
    const Column* column = find(detail::value_type<Component>);
    if (column == nullptr) return {};
    return {static_cast<const Component*>(column->values), ids_.size()};
  }

 private:
  const Column* find(const detail::ValueType& type) const {
    for (const Column& column : columns_) {
      if (column.type == &type) return &column;
    }
    return nullptr;
  }

  std::shared_ptr<const void> storage_;
  std::span<const EntityId> ids_;
  std::vector<Column> columns_;
};

/// The only way out of a running world: what one tick did. It never changes, and may be kept and read
/// on any thread.
struct Frame {
  std::uint64_t tick = 0;
  TickStatistics statistics{};
  /// Ordered by entity, the same on every layout.
  std::vector<Fault> faults{};
  std::vector<LateLayer> late_layers{};
  /// Only for `FrameOptions::inputs`: those of this tick, in the order in which they applied.
  std::vector<WorldInput> inputs{};
  /// Only for `FrameOptions::cells`.
  std::vector<CellInfo> cells{};
  /// Only for `FrameOptions::changes`: every entity that is new, or gained, lost or changed one of the
  /// components, and some beside them that did not. A subscriber's first frame has all entities.
  std::vector<ChangedRows> changes{};
  /// Only for `FrameOptions::changes`.
  std::vector<EntityId> despawned{};
  /// Ordered by type, the same on every layout.
  std::vector<Dropped> dropped{};
};

/// The parts of a frame that cost something, and so are built only on request.
struct FrameOptions {
  bool cells = false;
  /// The components whose changes are wanted; see `components<...>()`.
  std::vector<const detail::ValueType*> changes{};
  bool inputs = false;
};

template <class... Components>
std::vector<const detail::ValueType*> components() {
  return {&detail::value_type<Components>...};
}

}  // namespace shardless
