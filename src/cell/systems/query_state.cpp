#include "cell/systems/query_state.hpp"

#include "cell/systems/system_run.hpp"

namespace shardless::detail {

void append_columns(const QueryPlan& query, const Rows& rows, std::vector<void*>& columns) {
  for (const TypeIndex component : query.components) {
    const Column* column = rows.find(component);
    // The term's type restores const, and `mark_written` accounts for the rest.
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
    columns.push_back(column != nullptr ? const_cast<void*>(column->at(0)) : nullptr);
  }
}

void QueryState::bind() {
  const CellData& cell = run_->cell();
  if (std::exchange(tables_version_, cell.store.tables_version()) != cell.store.tables_version()) {
    tables_.clear();
    for (const Table* table : cell.store.tables()) {
      if (plan_->filter.matches(table->components())) tables_.push_back(table);
    }
  }
  opened_.store(false, std::memory_order_relaxed);
  batches_.clear();
  columns_.clear();
  columns_.reserve(tables_.size() * plan_->components.size());
  for (const Table* table : tables_) {
    if (table->size() == 0) continue;
    batches_.push_back({.ids = table->rows().ids().data(),
                        .start_positions = cell.start_positions(*table),
                        .start_spaces = cell.start_spaces(*table),
                        .columns = columns_.data() + columns_.size(),
                        .ordinals = &run_->ordinals_of(*table),
                        .size = table->size(),
                        .table = table->index(),
                        .are_spaces = table->components().has(space_component) &&
                                      !table->components().has(position_component)});
    append_columns(*plan_, table->rows(), columns_);
  }
  visible_ = batches_;
  inert_.clear();
  if (cell.exclusions.any()) exclude();
}

void QueryState::exclude() {
  const CellData& cell = run_->cell();
  ranges_.clear();
  for (const Batch& batch : batches_) {
    inert_.emplace_back(batch).inert = true;
    cell.exclusions.each_range(run_->system(), cell.store.table(batch.table),
                               [&](std::uint32_t first, std::uint32_t last) {
                                 Batch& range = ranges_.emplace_back(batch);
                                 range.first = first;
                                 range.size = last;
                               });
  }
  visible_ = ranges_;
}

void QueryState::mark_written(const Batch& batch, std::uint32_t first, std::uint32_t last) const {
  Table& table = run_->cell().store.table(batch.table);
  (plan_->filter.writes & table.components()).each([&](TypeIndex component) {
    table.write(component, first, last);
  });
}

std::span<const Batch> QueryState::open() {
  if (!opened_.load(std::memory_order_acquire)) {
    const std::scoped_lock lock{run_->marking()};
    for (const Batch& batch : visible_) mark_written(batch, batch.first, batch.size);
    opened_.store(true, std::memory_order_release);
  }
  // An exception that an earlier loop met was caught.
  MessageCursor::unwound = nullptr;
  return visible_;
}

Row QueryState::find(EntityId id) {
  const auto location = run_->cell().store.find(id);
  if (!location) return {};
  const auto batch = std::ranges::lower_bound(batches_, location->table, {}, &Batch::table);
  if (batch == batches_.end() || batch->table != location->table) return {};
  if (!plan_->filter.writes.empty() && (!inert_.empty() || !opened_.load(std::memory_order_acquire))) {
    const std::scoped_lock lock{run_->marking()};
    mark_written(*batch, location->row, location->row + 1);
  }
  if (!inert_.empty() && run_->cell().exclusions.hides(run_->system(), *location))
    return {&inert_[batch - batches_.begin()], location->row};
  return {&*batch, location->row};
}

std::span<const Batch> open(QueryState& query) { return query.open(); }

std::span<const Batch> visible(const QueryState& query) { return query.visible(); }

Row find(QueryState& query, EntityId id) { return query.find(id); }

std::size_t count(const QueryState& query) {
  std::size_t rows = 0;
  for (const Batch& batch : query.visible()) rows += batch.size - batch.first;
  return rows;
}

void run_in_parallel(QueryState& query, RowRange body) {
  const auto batches = query.open();
  const std::size_t rows = count(query);
  query.run().split(rows, [&](std::size_t first, std::size_t last) {
    std::size_t start = 0;
    for (const Batch& batch : batches) {
      const std::size_t end = start + batch.size - batch.first;
      const auto row_in_batch = [&](std::size_t row) {
        return batch.first + static_cast<std::uint32_t>(std::clamp(row, start, end) - start);
      };
      if (row_in_batch(first) < row_in_batch(last)) body(batch, row_in_batch(first), row_in_batch(last));
      start = end;
    }
  });
}

void run_in_parallel(const QueryState& query, const Batch& batch, RowRange body) {
  query.run().split(batch.size - batch.first, [&](std::size_t first, std::size_t last) {
    body(batch, batch.first + static_cast<std::uint32_t>(first),
         batch.first + static_cast<std::uint32_t>(last));
  });
}

}  // namespace shardless::detail
