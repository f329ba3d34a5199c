#pragma once

#include "storage/history.hpp"

namespace shardless::tool {

using Role = storage::StoredType::Role;
using storage::Subject;

struct Type {
  Role role;
  std::string name;
  /// For one of the engine's, its `shown_shape`.
  Shape shape;
};

/// The heading under which the types of a game's role are listed, such as `components`.
std::string_view heading_for(Role role);
inline constexpr std::array game_roles{Role::component, Role::message, Role::global};

struct Value {
  const Type* type;
  std::span<const std::byte> bytes;
};

/// An entity, a message, a global or a tally's totals.
struct Item {
  const Subject* subject;
  /// An entity's components by name, or else the columns of its block.
  std::span<const Value> values;
  /// An entity's id, or what puts a message in canonical order.
  std::array<std::uint64_t, 6> key{};

  EntityId id() const { return {key.front()}; }
};

/// Items of two snapshots are equal if they stand for the same thing, whatever its values.
std::strong_ordering compare_items(const Item& left, const Item& right);

/// Such as `entity 00000000000000a1`.
std::string item_name(const Item& item);

/// All of one snapshot, checked, in an order that does not depend on the layout that saved it.
class Contents {
 public:
  /// Throws `InputError`, naming the snapshot.
  Contents(storage::Storage& storage, const storage::Snapshot& snapshot);
  Contents(Contents&&) = default;

  const storage::Manifest& manifest() const { return manifest_; }
  /// In the order of `compare_items`.
  const std::vector<Item>& items() const { return items_; }

 private:
  void read_types();
  void add_items(storage::Block& block);
  void sort_and_check();

  storage::Manifest manifest_;
  std::vector<Type> types_;
  std::deque<storage::Block> blocks_;
  std::deque<std::vector<Value>> values_;
  std::vector<Item> items_;
};

}  // namespace shardless::tool
