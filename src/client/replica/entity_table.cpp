#include "client/replica/entity_table.hpp"

namespace shardless::client_side {

EntityTable::EntityTable(const protocol::PartLayout& layout) {
  for (const protocol::PartLayout::Part& part : layout.parts) columns_.push_back({part.leaves.size()});
}

void EntityTable::add(ReplicaEntity& entity) {
  if (free_rows_.empty()) {
    free_rows_.push_back(static_cast<std::uint32_t>(rows_.size()));
    rows_.emplace_back();
  }
  entity.row = free_rows_.back();
  free_rows_.pop_back();
  rows_[entity.row] = {&entity, entity.id, entity.histories.data()};
  by_id_.emplace(entity.id.value, entity.row);
  ++newcomers_;
  note_coming_or_going(entity.id);
}

void EntityTable::remove(const ReplicaEntity& entity) {
  forget(entity.row, entity.parts);
  rows_[entity.row] = {};
  free_rows_.push_back(entity.row);
  by_id_.erase(entity.id.value);
  note_coming_or_going(entity.id);
}

void EntityTable::update(const ReplicaEntity& entity, PartMask parts) {
  Row& row = rows_[entity.row];
  row.parts = entity.parts;
  row.delay = entity.delay;
  forget(entity.row, parts & row.at_rest);
}

void EntityTable::forget(std::uint32_t row, PartMask parts) {
  rows_[row].at_rest &= ~parts;
  protocol::each_part(parts, [&](unsigned part) {
    Column& column = columns_[part];
    const std::size_t first = std::size_t{row} * column.stride();
    if (first < column.words.size()) column.words[first] = column.words[first + 1] = 0;
  });
}

void EntityTable::tidy() {
  disorder_ += is_smoothed_ ? newcomers_ : 0;
  if (disorder_ <= 2 * by_id_.size()) return;
  in_order();
  std::vector<Row> rows;
  rows.reserve(ordered_.size());
  for (auto& [id, row] : ordered_) {
    rows.push_back(rows_[row]);
    rows.back().entity->row = by_id_[id] = row = static_cast<std::uint32_t>(rows.size() - 1);
  }
  rows_ = std::move(rows);
  free_rows_.clear();
  for (Column& column : columns_) column.words.clear();
  newcomers_ = disorder_ = 0;
}

bool EntityTable::look_up(EntityId id) const {
  const auto found = by_id_.find(id.value);
  if (found != by_id_.end()) last_found_ = found->second;
  return found != by_id_.end();
}

void EntityTable::note_coming_or_going(EntityId id) {
  outdated_.push_back(id.value);
  // This bounds the list for a game that never asks for the order.
  if (outdated_.size() > ordered_.size() + 64) in_order();
}

const std::vector<EntityTable::Place>& EntityTable::in_order() const {
  if (outdated_.empty()) return ordered_;
  std::ranges::sort(outdated_);
  outdated_.erase(std::unique(outdated_.begin(), outdated_.end()), outdated_.end());
  std::vector<Place> merged;
  merged.reserve(by_id_.size());
  auto next = ordered_.begin();
  for (const std::uint64_t id : outdated_) {
    for (; next != ordered_.end() && next->first <= id; ++next) {
      if (next->first != id) merged.push_back(*next);
    }
    if (const auto found = by_id_.find(id); found != by_id_.end()) merged.emplace_back(*found);
  }
  merged.insert(merged.end(), next, ordered_.end());
  outdated_.clear();
  return ordered_ = std::move(merged);
}

ValueHistory::Span EntityTable::copy_span(std::uint32_t row, unsigned part, double tick) const {
  // A column has room for every entity, also if only one has the part.
  constexpr std::size_t max_leaves = 16;
  const ValueHistory* const histories = rows_[row].histories;
  Column& column = columns_[part];
  if (column.leaves > max_leaves || tick == HUGE_VAL) return histories[part].span_at(tick);
  is_smoothed_ = true;
  column.words.resize(rows_.size() * column.stride());
  // All of its rows at once, where the search would wait for one after another.
  histories[part].prefetch();
  const ValueHistory::Span span = histories[part].span_at(tick);
  std::uint64_t* words = &column.words[std::size_t{row} * column.stride()];
  words[0] = std::bit_cast<std::uint64_t>(span.from_tick);
  words[1] = std::bit_cast<std::uint64_t>(span.to_tick);
  std::copy_n(span.to, column.leaves, std::copy_n(span.from, column.leaves, words + 2));
  if (span.to_tick == HUGE_VAL) rows_[row].at_rest |= PartMask{1} << part;
  return span;
}

}  // namespace shardless::client_side
