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

  /// In ascending order of index, with gaps where tables were freed. Each keeps its index and address.
  std::span<Table* const> tables() const { return tables_; }
  Table& table(std::uint32_t index) const { return *by_index_[index]; }
  /// Null if no table has this index now.
  Table* find_table(std::size_t index) const {
    return index < by_index_.size() ? by_index_[index].get() : nullptr;
  }
  /// Above every table's index.
  std::size_t index_limit() const { return by_index_.size(); }
  /// Grows whenever a table is made or freed.
  std::uint64_t tables_version() const { return tables_version_; }

  /// Returns a stamp that is later than every change so far and earlier than every change to come.
  Stamp checkpoint() { return now_++; }

  /// Leaves `rows` empty. Returns the table that has them, which it makes if there is none.
  Table& insert(Rows& rows);

  /// The tables must be empty.
  void free_tables(std::span<const std::uint32_t> indices);

  /// For moving values out of rows that the caller is about to `erase`.
  static Rows& contents(Table& table) { return table.rows_; }

  /// Whether erased entities are inserted again before the next `find`, which saves forgetting their places.
  enum class Returning : bool { no, yes };

  /// `rows` are in ascending order. Others of the table may move.
  void erase(Table& table, RowList rows, Returning returning = Returning::no);

  /// Erases all rows of the table, and returns them without copying.
  Rows take_rows(Table& table, Returning returning = Returning::no);

  void clear();

  void permute(Table& table, RowList order);

  /// The map behind this is built on first use, so a game that never asks pays nothing. Threads may call
  /// it at the same time.
  std::optional<Location> find(EntityId id) const;
  /// Speeds up a `find` that comes soon.
  void prefetch(EntityId id) const { locations_.prefetch(id.value); }

 private:
  Table& table_for(const ComponentSet& components);
  void locate_new_rows() const;

  const Schema* schema_;
  Stamp now_ = 1;
  std::size_t size_ = 0;
  std::vector<std::unique_ptr<Table>> by_index_;
  std::vector<Table*> tables_;
  /// No index below this is free.
  std::uint32_t lowest_free_ = 0;
  std::uint64_t tables_version_ = 0;
  absl::flat_hash_map<ComponentSet, Table*> by_components_;

  mutable absl::flat_hash_map<std::uint64_t, Location> locations_;
  mutable std::atomic<bool> all_located_ = true;
  mutable std::mutex locating_;
};

}  // namespace shardless
