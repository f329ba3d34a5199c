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
  if (disorder_ <= 8 * by_id_.size()) return;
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

std::optional<std::uint32_t> EntityTable::find(EntityId id) const {
  // A game that asks by id mostly asks for one entity after another.
  for (const std::uint32_t row : {last_found_, last_found_ + 1}) {
    if (row < rows_.size() && rows_[row].id == id && rows_[row].entity != nullptr) return last_found_ = row;
  }
  const auto found = by_id_.find(id.value);
  return found != by_id_.end() ? std::optional{last_found_ = found->second} : std::nullopt;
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

void EntityTable::prefetch_ending_spans(std::uint32_t row, unsigned part, double tick) const {
  Column& column = columns_[part];
  const std::size_t end = std::min(rows_.size(), row + (4 * rows_ahead));
  // A history says where its values are, so it is asked for one call before them.
  std::size_t next = column.next_ending;
  if (next <= row || next >= end) next = row;
  if (next != row && rows_[next].entity != nullptr) rows_[next].histories[part].prefetch();
  const double now = tick + rows_[row].delay.target();
  for (++next; next < end; ++next) {
    const auto to_tick = std::bit_cast<double>(column.words[(next * column.stride()) + 1]);
    if (now - rows_[next].delay.target() < to_tick || rows_[next].entity == nullptr) continue;
    prefetch_memory(&rows_[next].histories[part], sizeof(ValueHistory));
    break;
  }
  column.next_ending = next;
}

ValueHistory::Span EntityTable::copy_span(std::uint32_t row, unsigned part, double tick) const {
  // A column has room for every entity, also if only one has the part.
  constexpr std::size_t max_leaves = 16;
  const ValueHistory* const histories = rows_[row].histories;
  Column& column = columns_[part];
  if (column.leaves > max_leaves || tick == HUGE_VAL) return histories[part].span_at(tick);
  is_smoothed_ = true;
  column.words.resize(rows_.size() * column.stride());
  histories[part].prefetch();
  prefetch_ending_spans(row, part, tick);
  const ValueHistory::Span span = histories[part].span_at(tick);
  std::uint64_t* words = &column.words[std::size_t{row} * column.stride()];
  words[0] = std::bit_cast<std::uint64_t>(span.from_tick);
  words[1] = std::bit_cast<std::uint64_t>(span.to_tick);
  std::copy_n(span.to, column.leaves, std::copy_n(span.from, column.leaves, words + 2));
  if (span.to_tick == HUGE_VAL) rows_[row].at_rest |= PartMask{1} << part;
  return span;
}

}  // namespace shardless::client_side
