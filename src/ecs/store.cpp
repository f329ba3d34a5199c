#include "ecs/store.hpp"

#include <shardless/core/error.hpp>

#include <fmt/format.h>

#include <limits>
#include <utility>

namespace shardless {

void report_id_clash(EntityId id) {
  throw Error(fmt::format("two live entities have the id {}; use another seed", to_string(id)));
}

Table& Store::table_for(const ComponentSet& components) {
  if (const auto known = by_components_.find(components); known != by_components_.end())
    return *known->second;
  // Taking the lowest index keeps short whatever others hold by index.
  while (find_table(lowest_free_) != nullptr) ++lowest_free_;
  if (lowest_free_ == by_index_.size()) by_index_.emplace_back();
  auto& table = by_index_[lowest_free_];
  table = std::make_unique<Table>(*schema_, components, lowest_free_, ++tables_version_, now_);
  tables_.insert(tables_.begin() + lowest_free_, table.get());
  by_components_.emplace(components, table.get());
  return *table;
}

Table& Store::insert(Rows& rows) {
  constexpr std::size_t max_entities = std::numeric_limits<std::int32_t>::max();
  if (size_ + rows.size() > max_entities) {
    throw Error(fmt::format("a cell holds at most {} entities; allow more cells", max_entities));
  }
  Table& table = table_for(rows.components());
  const std::uint32_t first = table.size();
  size_ += rows.size();
  table.rows_.absorb(rows);
  table.mark_rows(first, table.size());
  all_located_ = false;
  return table;
}

void Store::free_tables(std::span<const std::uint32_t> indices) {
  if (indices.empty()) return;
  ++tables_version_;
  for (const std::uint32_t index : indices) {
    by_components_.erase(by_index_[index]->components());
    by_index_[index].reset();
    lowest_free_ = std::min(lowest_free_, index);
  }
  while (!by_index_.empty() && !by_index_.back()) by_index_.pop_back();
  tables_.clear();
  for (const auto& table : by_index_) {
    if (table) tables_.push_back(table.get());
  }
}

void Store::erase(Table& table, RowList rows, Returning returning) {
  if (rows.empty()) return;
  size_ -= rows.size();
  if (returning == Returning::no && !locations_.empty()) {
    for (const std::uint32_t row : rows) locations_.erase(table.rows_.ids()[row].value);
  }
  table.rows_.swap_remove(rows);
  table.located_ = std::min(table.located_, table.size());
  for (const std::uint32_t row : rows) {
    if (row >= table.located_) break;
    locations_[table.rows_.ids()[row].value] = {table.index(), row};
  }
  std::uint32_t marked = 0;
  for (const std::uint32_t row : rows) {
    if (row < marked) continue;
    table.mark_rows(row, row + 1);
    marked = ((row / chunk_rows) + 1) * chunk_rows;
  }
  // The last chunk lost rows too, unless it is now full.
  if (table.size() % chunk_rows != 0) table.mark_rows(table.size() - 1, table.size());
  table.rows_.trim();
}

Rows Store::take_rows(Table& table, Returning returning) {
  Rows rows = std::exchange(table.rows_, Rows{*schema_, table.components()});
  size_ -= rows.size();
  if (returning == Returning::no && !locations_.empty()) {
    for (const EntityId id : rows.ids()) locations_.erase(id.value);
  }
  table.located_ = 0;
  table.mark_rows(0, 0);
  return rows;
}

void Store::clear() {
  for (const auto& table : tables_) {
    if (table->size() == 0) continue;
    table->rows_.clear();
    table->mark_rows(0, 0);
    table->located_ = 0;
  }
  size_ = 0;
  locations_.clear();
}

void Store::permute(Table& table, RowList order) {
  table.rows_.permute(order);
  table.mark_rows(0, table.size());
  table.located_ = 0;
  all_located_ = false;
}

void Store::locate_new_rows() const {
  const std::scoped_lock lock{locating_};
  if (all_located_) return;
  locations_.reserve(size_);
  for (const auto& table : tables_) {
    const auto ids = table->rows().ids();
    for (std::uint32_t row = table->located_; row < ids.size(); ++row) {
      const Location here{table->index(), row};
      Location& known = locations_.try_emplace(ids[row].value, here).first->second;
      const Table* former = find_table(known.table);
      const auto there = former != nullptr ? former->rows().ids() : std::span<const EntityId>{};
      if (known != here && known.row < there.size() && there[known.row] == ids[row])
        report_id_clash(ids[row]);
      known = here;
    }
    table->located_ = table->size();
  }
  all_located_ = true;
}

std::optional<Location> Store::find(EntityId id) const {
  if (!all_located_) locate_new_rows();
  const auto found = locations_.find(id.value);
  return found == locations_.end() ? std::nullopt : std::optional{found->second};
}

}  // namespace shardless
