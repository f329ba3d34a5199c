#pragma once

#include "ecs/column.hpp"
#include "ecs/component_set.hpp"

namespace shardless {

/// Entities that have the same components, as columns. Tables, spawns, handovers and ghosts are all this.
class Rows {
 public:
  Rows(const Schema& schema, const ComponentSet& components);

  const ComponentSet& components() const { return components_; }
  std::uint32_t size() const { return static_cast<std::uint32_t>(ids_.size()); }
  bool empty() const { return size() == 0; }
  std::span<const EntityId> ids() const { return ids_.as<EntityId>(); }

  /// The column's place among the columns, which are in ascending order of component.
  std::size_t slot_of(TypeIndex component) const {
    std::size_t slot = 0;
    while (slot < slots_.size() && slots_[slot] != component) ++slot;
    return slot;
  }
  std::span<const TypeIndex> slots() const { return slots_; }

  /// The component must be present.
  Column& column(TypeIndex component) { return columns_[slot_of(component)]; }
  const Column& column(TypeIndex component) const { return columns_[slot_of(component)]; }
  const Column* find(TypeIndex component) const {
    return components_.has(component) ? &column(component) : nullptr;
  }

  /// The caller then appends one value to every column.
  void begin_row(EntityId id) { ids_.push(&id); }

  /// `from` has at least these components.
  void append_copies(const Rows& from, RowList rows);
  /// The caller appends to the columns that `from` lacks.
  void append_moved(Rows& from, RowList rows);

  void append_copies(const Rows& from);
  /// Reads this many ids. The caller then appends as many values to every column.
  void begin_rows(ByteReader& ids, std::size_t count) { ids_.append_decoded(ids, count); }

  /// Like `Column::distribute`, to rows with the same components. It reads these rows only once, in order.
  void distribute(RowList rows, RowList places, RowList counts, std::span<Rows* const> to);

  /// Like `append_moved` for all rows. It leaves `from` empty.
  void absorb(Rows& from);

  void swap_remove(RowList rows);
  void permute(RowList order);
  void clear();
  void trim();

  void encode(ByteWriter& out) const;
  static Rows decode(const Schema& schema, ByteReader& in);

 private:
  ComponentSet components_;
  std::vector<TypeIndex> slots_;
  Column ids_;
  std::vector<Column> columns_;
};

void encode_components(ByteWriter& out, const ComponentSet& components);
ComponentSet decode_components(const Schema& schema, ByteReader& in);

/// Rows of any components, grouped by their components.
class RowGroups {
 public:
  explicit RowGroups(const Schema& schema) : schema_(&schema) {}

  /// Valid until the next call.
  Rows& group(const ComponentSet& components) { return groups_[place_of(components)]; }
  /// The group's index in `groups`.
  std::size_t place_of(const ComponentSet& components);
  /// The one that was last asked for, if any.
  Rows* last_used() { return groups_.empty() ? nullptr : &groups_[last_used_]; }
  std::span<Rows> groups() { return groups_; }

  /// Frees the groups that have no rows.
  void drop_empty();

 private:
  const Schema* schema_;
  std::vector<Rows> groups_;
  /// Into `groups_`.
  absl::flat_hash_map<ComponentSet, std::size_t> places_;
  std::size_t last_used_ = 0;
};

}  // namespace shardless
