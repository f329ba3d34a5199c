#pragma once

#include "ecs/rows.hpp"

#include <shardless/detail/base/function_ref.hpp>

#include <algorithm>

namespace shardless {

using detail::FunctionRef;

/// A moment in one store's life. See `Store::checkpoint`.
using Stamp = std::uint64_t;

inline constexpr std::uint32_t chunk_rows = 512;

struct Chunk {
  std::uint32_t index;
  std::uint32_t first;
  std::uint32_t last;
};

/// Rows that remember, for each chunk and column, when they were last written. Threads may write
/// different columns at the same time.
class Table {
 public:
  Table(const Schema& schema, const ComponentSet& components, std::uint32_t index, std::uint64_t serial,
        const Stamp& now);

  const Rows& rows() const { return rows_; }
  const ComponentSet& components() const { return rows_.components(); }
  /// Once the table is freed, another may get its index.
  std::uint32_t index() const { return index_; }
  /// The `Store::tables_version` that making this table led to.
  std::uint64_t serial() const { return serial_; }
  std::uint32_t size() const { return rows_.size(); }

  std::uint32_t chunk_count() const { return (size() + chunk_rows - 1) / chunk_rows; }
  Chunk chunk(std::uint32_t index) const {
    return {index, index * chunk_rows, std::min(size(), (index + 1) * chunk_rows)};
  }

  /// The whole column, of which the caller may write rows [first, last).
  Column& write(TypeIndex component, std::uint32_t first, std::uint32_t last);

  /// Whether rows came, went or moved, or one of these components was written, after `since`.
  bool changed(const ComponentSet& watched, Stamp since) const;
  /// The same, but for writes alone.
  bool written(TypeIndex component, Stamp since) const {
    return components().has(component) && column_stamps_[rows_.slot_of(component)].latest > since;
  }
  void each_changed_chunk(const ComponentSet& watched, Stamp since, FunctionRef<void(Chunk)> visit) const;

 private:
  friend class Store;

  struct Stamps {
    Stamp latest = 0;
    std::vector<Stamp> chunks;
  };

  void mark(Stamps& stamps, std::uint32_t first, std::uint32_t last) const;
  /// Call after the size has changed.
  void mark_rows(std::uint32_t first, std::uint32_t last);

  Rows rows_;
  std::uint32_t index_;
  std::uint64_t serial_;
  const Stamp* now_;
  Stamps row_stamps_;
  std::vector<Stamps> column_stamps_;
  /// The store's id map is right for this many rows at the front.
  std::uint32_t located_ = 0;
};

}  // namespace shardless
