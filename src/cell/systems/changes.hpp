#pragma once

#include "ecs/store.hpp"

namespace shardless {

/// A deferred change to the set of components of one entity, or the same change to several in a row.
struct Change {
  enum class Kind : std::uint8_t { add, remove, despawn };

  /// The first.
  Location entity;
  /// Sorts the changes of one entity.
  std::uint64_t order;
  Kind kind;
  TypeIndex component = 0;
  /// Where the values of an `add` wait, side by side from the index `value`.
  Column* values = nullptr;
  std::uint32_t value = 0;
  std::uint32_t count = 1;

  std::uint32_t end_row() const { return entity.row + count; }
  std::span<const EntityId> ids(const Store& store) const {
    return store.table(entity.table).rows().ids().subspan(entity.row, count);
  }
  /// Null if it brings no values.
  void* value_for(std::uint32_t row) const {
    return values != nullptr ? values->at(value + (row - entity.row)) : nullptr;
  }
};

/// The changes that one task defers. What a loop does to one row after another becomes a single `Change`.
class ChangeList {
 public:
  explicit ChangeList(const Schema& schema) : schema_(&schema) {}

  /// Moves from the value.
  void add(Location entity, std::uint64_t order, TypeIndex component, void* value) {
    OfComponent& known = of(component);
    const auto index = static_cast<std::uint32_t>(known.values.size());
    known.values.push(value);
    if (!extend(known.last_add, entity, order))
      changes_.push_back({entity, order, Change::Kind::add, component, &known.values, index});
  }
  void remove(Location entity, std::uint64_t order, TypeIndex component) {
    if (!extend(of(component).last_remove, entity, order))
      changes_.push_back({entity, order, Change::Kind::remove, component});
  }
  void despawn(Location entity, std::uint64_t order) {
    if (!extend(last_despawn_, entity, order)) changes_.push_back({entity, order, Change::Kind::despawn});
  }

  std::span<const Change> changes() const { return changes_; }
  /// Their values last until `clear`, which must come before any further change.
  void move_to(std::vector<Change>& changes);
  void clear();

 private:
  static constexpr std::size_t none = SIZE_MAX;

  struct OfComponent {
    Column values;
    /// Into `changes_`.
    std::size_t last_add = none;
    std::size_t last_remove = none;
  };

  OfComponent& of(TypeIndex component) {
    const bool is_known = component < by_component_.size() && by_component_[component];
    return is_known ? *by_component_[component] : make(component);
  }
  OfComponent& make(TypeIndex component);

  /// Whether the change at `last` could be extended to the entity. If not, `last` names the next new one.
  bool extend(std::size_t& last, Location entity, std::uint64_t order) {
    if (last < changes_.size()) {
      Change& change = changes_[last];
      if (change.end_row() == entity.row && change.entity.table == entity.table && change.order == order) {
        ++change.count;
        return true;
      }
    }
    last = changes_.size();
    return false;
  }

  const Schema* schema_;
  std::vector<Change> changes_;
  std::vector<std::unique_ptr<OfComponent>> by_component_;
  std::size_t last_despawn_ = none;
};

}  // namespace shardless
