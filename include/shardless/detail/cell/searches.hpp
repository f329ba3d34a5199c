#pragma once

#include <shardless/detail/base/function_ref.hpp>
#include <shardless/detail/cell/batch.hpp>
#include <shardless/detail/cell/lanes.hpp>

/// The compiled functions behind `Near`.
namespace shardless::detail {

class QueryState;

/// One `Near` of one system in one cell, as far as a game's own code reads it.
struct NearState {
  /// As `NeighbourReader` takes them.
  const void* const* arrays = nullptr;
  /// Stands for this call of the system, and no other call or `Near` in the process.
  std::uint64_t call = 0;
  float reach = 0;
};

/// It stays valid until the caller releases it.
struct SearchResult {
  NeighbourColumns found{};
  std::uint32_t* readers = nullptr;

  void release() const {
    if (readers != nullptr) --*readers;
  }
};

/// Marks a search for everything that an entity sees.
inline constexpr float no_radius = -1;

/// What one search has found for some rows in a row. A loop that asks for each is served several at a time.
struct SearchedRows {
  std::uint64_t call = 0;
  const Position* table = nullptr;
  float radius = 0;
  std::uint32_t first_row = 0;
  std::uint32_t rows = 0;
  /// How often it was asked.
  std::uint32_t served = 0;
  /// How many `SearchResult`s point into it.
  std::uint32_t readers = 0;
  NeighbourColumns found{};
  SearchEnds ends{};

  static inline constinit thread_local SearchedRows* latest = nullptr;

  bool is_for(const NearState& near, Row row, float wanted) const {
    return call == near.call && table == row.batch->start_positions && radius == wanted;
  }
  bool has(Row row) const { return row.index - first_row < rows; }

  SearchResult lend(Row row) {
    const std::uint32_t searcher = row.index - first_row;
    const std::uint32_t first = searcher != 0 ? ends[searcher - 1] : 0;
    ++served;
    ++readers;
    return {{found.words + first, found.stride, ends[searcher] - first}, &readers};
  }
};

/// Returns some that have the row.
SearchedRows& search_rows(const NearState& near, Row row, float radius);

inline SearchResult search(const NearState& near, Row row, float radius) {
  SearchedRows* const latest = SearchedRows::latest;
  const bool has_row = latest != nullptr && latest->has(row) && latest->is_for(near, row, radius);
  return (has_row ? *latest : search_rows(near, row, radius)).lend(row);
}

SearchResult search_nearest(const NearState& near, Row row, float radius, std::size_t count);
bool search_nearest(const NearState& near, Row row, float radius, Neighbour& found);
bool search_id(const NearState& near, Row row, EntityId id, Neighbour& found);
[[noreturn]] void refuse_radius(const NearState& near, double radius);

/// The same sum for every row of a table.
struct SumRequest {
  const NearState* near;
  float radius;
  const LaneKernels* kernels;
  /// What the kernels take.
  const void* pairs;
  bool finds_nearest = false;
};

/// Writes a `Summed` for each row of the batch over zeros, on all threads. Returns false if lanes cannot do
/// the work, or if the function has thrown, which the caller then has to meet row by row.
bool sum_rows(const SumRequest& request, const Batch& batch, void* results);

inline constexpr std::size_t max_compared_captures = 64;

/// What one thread knows of the sum that it has asked for last with some function.
struct SumMemo {
  std::uint64_t call = 0;
  const Position* table = nullptr;
  float radius = 0;
  std::uint32_t first_row = 0;
  std::uint32_t asked = 0;
  /// A `Summed` for each row of the table, once that is done.
  const void* results = nullptr;
  std::array<std::byte, max_compared_captures> captures{};

  bool has_results_for(const NearState& near, Row row, float wanted) const {
    return call == near.call && table == row.batch->start_positions && radius == wanted && results != nullptr;
  }
};

/// Notes that a row asks for this sum, whose function has these bytes. Once row after row has, it sums for
/// the whole table, and returns the results.
const void* sum_ahead(SumMemo& memo, const SumRequest& request, Row row, std::span<const std::byte> captures);
/// The same for the number of neighbours. The results are `Summed<std::uint32_t>`.
const void* count_ahead(const NearState& near, Row row, float radius);

struct NearestAhead {
  Neighbour neighbour;
  /// If not, the row must search by itself.
  bool is_known;
};

/// The same for the nearest neighbour.
const NearestAhead* nearest_ahead(SumMemo& memo, const NearState& near, Row row, float radius);

[[noreturn]] void refuse_unsummed_entity();

}  // namespace shardless::detail
