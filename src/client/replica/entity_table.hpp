#pragma once

#include "base/system/prefetch.hpp"
#include "client/replica/replica_entity.hpp"

#include <absl/container/flat_hash_map.h>

namespace shardless::client_side {

/// Finds the entities of a replica, and keeps a copy of what drawing them needs in a few arrays.
///
/// A frame goes through all entities in order of id. Following pointers to each one's histories would miss
/// the cache five times, so the arrays are kept mostly in that order, and can be fetched ahead.
class EntityTable {
 public:
  struct Row {
    /// Null if the row is free.
    ReplicaEntity* entity = nullptr;
    // Copies of the entity's.
    EntityId id{};
    const ValueHistory* histories = nullptr;
    PartMask parts = 0;
    InterpolationDelay delay{0};
    /// The parts whose copied span lasts until their next update.
    mutable PartMask at_rest = 0;
  };
  /// An id and its row.
  using Place = std::pair<std::uint64_t, std::uint32_t>;

  /// The schema must outlive it.
  explicit EntityTable(const protocol::PartLayout& layout);

  /// The entity must stay where it is until it is removed.
  void add(ReplicaEntity& entity);
  void remove(const ReplicaEntity& entity);
  /// After an update of those parts. Unless it has only added to their histories, `forget` them too.
  void update(const ReplicaEntity& entity, PartMask parts);
  void forget(std::uint32_t row, PartMask parts);
  /// For each frame. Gives the entities new rows, once those out of order have cost more than that does.
  void tidy();

  const Row& operator[](std::uint32_t row) const { return rows_[row]; }
  std::optional<std::uint32_t> find(EntityId id) const {
    // A game that asks by id mostly asks for one entity after another.
    const auto is_in = [&](std::uint32_t row) {
      return row < rows_.size() && rows_[row].id == id && rows_[row].entity != nullptr;
    };
    if (is_in(last_found_ + 1)) return ++last_found_;
    if (is_in(last_found_) || look_up(id)) return last_found_;
    return std::nullopt;
  }
  /// In order of id. It sorts only those that have come or gone since the last call.
  const std::vector<Place>& in_order() const;

  /// What that part's history gives. It is valid until the next call.
  ValueHistory::Span span_at(std::uint32_t row, unsigned part, double tick) const {
    const Column& column = columns_[part];
    const std::size_t first = std::size_t{row} * column.stride();
    if (row + rows_ahead < rows_.size()) prefetch_memory(&rows_[row + rows_ahead], sizeof(Row));
    if (const std::size_t ahead = first + (rows_ahead * column.stride()); ahead < column.words.size())
      prefetch_memory(&column.words[ahead], column.stride() * sizeof(std::uint64_t));
    if (first < column.words.size()) {
      const std::uint64_t* words = &column.words[first];
      const ValueHistory::Span span{words + 2, words + 2 + column.leaves, std::bit_cast<double>(words[0]),
                                    std::bit_cast<double>(words[1])};
      if (tick >= span.from_tick && tick < span.to_tick) return span;
    }
    return copy_span(row, part, tick);
  }

 private:
  static constexpr std::size_t rows_ahead = 32;

  /// The last span that was asked for of one part, by row: two ticks, and the words of each.
  struct Column {
    std::size_t leaves = 0;
    /// Empty until the game smooths the part.
    std::vector<std::uint64_t> words{};

    std::size_t stride() const { return 2 + (2 * leaves); }
  };

  /// Sets `last_found_` if it is there.
  bool look_up(EntityId id) const;
  void note_coming_or_going(EntityId id);
  ValueHistory::Span copy_span(std::uint32_t row, unsigned part, double tick) const;

  std::vector<Row> rows_;
  std::vector<std::uint32_t> free_rows_;
  mutable std::vector<Column> columns_;
  mutable bool is_smoothed_ = false;
  absl::flat_hash_map<std::uint64_t, std::uint32_t> by_id_;
  /// Entities that have come since the rows were last in order.
  std::size_t newcomers_ = 0;
  /// Their sum over all frames since then.
  std::size_t disorder_ = 0;
  mutable std::uint32_t last_found_ = 0;
  mutable std::vector<Place> ordered_;
  /// The ids that `ordered_` may be wrong about.
  mutable std::vector<std::uint64_t> outdated_;
};

}  // namespace shardless::client_side
