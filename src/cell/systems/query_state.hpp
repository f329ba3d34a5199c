#pragma once

#include "cell/cell_data.hpp"

#include <atomic>
#include <mutex>

namespace shardless::detail {

/// One query of one system in one cell.
class QueryState {
 public:
  QueryState(SystemRun& run, const QueryPlan& plan) : run_(&run), plan_(&plan) {}

  const QueryPlan& plan() const { return *plan_; }
  SystemRun& run() const { return *run_; }

  /// Finds the rows for this tick.
  void bind();

  /// One for each table that matches, whatever is excluded.
  std::span<const Batch> batches() const { return batches_; }
  /// The rows that loops visit.
  std::span<const Batch> visible() const { return visible_; }
  std::span<const Batch> open();
  Row find(EntityId id);

  /// The caller holds the run's `marking` lock.
  void mark_written(const Batch& batch, std::uint32_t first, std::uint32_t last) const;

 private:
  void exclude();

  SystemRun* run_;
  const QueryPlan* plan_;
  std::uint64_t tables_version_ = 0;
  std::vector<const Table*> tables_;
  std::vector<Batch> batches_;
  std::span<const Batch> visible_;
  /// These two are empty unless the cell has exclusions. The second stands for `batches_` in `find`.
  std::vector<Batch> ranges_;
  std::vector<Batch> inert_;
  std::vector<void*> columns_;
  std::atomic<bool> opened_ = false;
};

/// Appends one pointer for each term of the query.
void append_columns(const QueryPlan& query, const Rows& rows, std::vector<void*>& columns);

}  // namespace shardless::detail
