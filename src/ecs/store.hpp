#pragma once

#include "ecs/table.hpp"

#include <atomic>
#include <memory>
#include <mutex>

namespace shardless {

struct Location {
  std::uint32_t table;
  std::uint32_t row;

  friend auto operator<=>(const Location&, const Location&) = default;
};

/// Ids are hashes. See the manual for the odds.
[[noreturn]] void report_id_clash(EntityId id);

/// The entities of one cell, in one table for each set of components.
class Store {
 public:
  explicit Store(const Schema& schema) : schema_(&schema) {}

  const Schema& schema() const { return *schema_; }
  std::size_t size() const { return size_; }

  /// Tables are never removed, and keep their index and address.
  std::span<const std::unique_ptr<Table>> tables() const { return tables_; }
  Table& table(std::uint32_t index) const { return *tables_[index]; }

  /// Returns a stamp that is later than every change so far and earlier than every change to come.
  Stamp checkpoint() { return now_++; }

  /// Leaves `rows` empty.
  void insert(Rows& rows);

  /// For moving values out of rows that the caller is about to `erase`.
  static Rows& contents(Table& table) { return table.rows_; }

  /// `rows` are in ascending order. Others of the table may move.
  void erase(Table& table, RowList rows);

  void clear();

  void permute(Table& table, RowList order);

  /// The map behind this is built on first use, so a game that never asks pays nothing. Threads may call
  /// it at the same time.
  std::optional<Location> find(EntityId id) const;
  /// Speeds up a `find` that comes soon.
  void prefetch(EntityId id) const { locations_.prefetch(id.value); }

 private:
  void locate_new_rows() const;

  const Schema* schema_;
  Stamp now_ = 1;
  std::size_t size_ = 0;
  std::vector<std::unique_ptr<Table>> tables_;
  absl::flat_hash_map<ComponentSet, Table*> by_components_;

  mutable absl::flat_hash_map<std::uint64_t, Location> locations_;
  mutable std::atomic<bool> all_located_ = true;
  mutable std::mutex locating_;
};

}  // namespace shardless
