#pragma once

#include "persistence/storage/history.hpp"

namespace shardless::tool {

using Role = persistence::StoredType::Role;
using persistence::BlockLabel;

struct ContentType {
  Role role;
  std::string name;
  /// For one of the engine's, its `shown_shape`.
  Shape shape;
};

/// The heading under which the types of a game's role are listed, such as `components`.
std::string_view heading_for(Role role);
inline constexpr std::array game_roles{Role::component, Role::message, Role::global};

struct ContentValue {
  const ContentType* type;
  std::span<const std::byte> bytes;
};

/// An entity, a message, a global or a tally's totals.
struct ContentItem {
  const BlockLabel* label;
  /// An entity's components by name, or else the columns of its block.
  std::span<const ContentValue> values;
  /// An entity's id, or what puts a message in canonical order.
  std::array<std::uint64_t, 6> key{};

  EntityId id() const { return {key.front()}; }
};

/// Items of two snapshots are equal if they stand for the same thing, whatever its values.
std::strong_ordering compare_items(const ContentItem& left, const ContentItem& right);

/// Such as `entity 00000000000000a1`.
std::string item_name(const ContentItem& item);

/// All of one snapshot, checked, in an order that does not depend on the layout that saved it.
class SnapshotContents {
 public:
  /// Throws `InputError`, naming the snapshot.
  SnapshotContents(persistence::Storage& storage, const persistence::Snapshot& snapshot);
  SnapshotContents(SnapshotContents&&) = default;

  const persistence::Manifest& manifest() const { return manifest_; }
  /// In the order of `compare_items`.
  const std::vector<ContentItem>& items() const { return items_; }

 private:
  void read_types();
  void add_items(persistence::Block& block);
  void sort_and_check();

  persistence::Manifest manifest_;
  std::vector<ContentType> types_;
  std::deque<persistence::Block> blocks_;
  std::deque<std::vector<ContentValue>> values_;
  std::vector<ContentItem> items_;
};

}  // namespace shardless::tool
