#include "gateway/encoding/ungrouped_table.hpp"

#include "protocol/format/message_kinds.hpp"

namespace shardless::gateway {
namespace {

constexpr unsigned tag_shift = protocol::width_of(protocol::max_in_view);

Row row_in(std::uint32_t entry) { return static_cast<Row>(protocol::low_bits(entry, tag_shift)) - 1; }
std::uint32_t entry_for(SlotIndex slot, Row row) { return (slot << tag_shift) | (row + 1); }

}  // namespace

std::size_t UngroupedTable::place_of(SlotIndex slot) const {
  for (std::size_t place = home_of(slot);; place = after(place)) {
    const Row row = row_in(index_[place]);
    if (row == no_row || (index_[place] == entry_for(slot, row) && rows_[row].slot == slot)) return place;
  }
}

Row UngroupedTable::find(SlotIndex slot) const { return row_in(index_[place_of(slot)]); }

void UngroupedTable::make_index(std::size_t places) {
  index_.clear();
  index_.resize(places);
  for (Row row = 0; row < end(); ++row) {
    if (has(row)) index_[place_of(rows_[row].slot)] = entry_for(rows_[row].slot, row);
  }
}

Row UngroupedTable::add(const UngroupedEntity& entry, FrameNumber acknowledged_frame) {
  if (4 * size() >= 3 * index_.size()) make_index(2 * index_.size());
  if (vacant_.empty()) {
    vacant_.push_back(end());
    rows_.emplace_back();
    turns_.emplace_back();
    acknowledged_.resize(acknowledged_.size() + parts_);
  }
  std::ranges::pop_heap(vacant_, std::greater{});
  const Row row = vacant_.back();
  vacant_.pop_back();
  rows_[row] = entry;
  set_turn(row, entry.since);
  std::ranges::fill(acknowledged(row), acknowledged_frame);
  index_[place_of(entry.slot)] = entry_for(entry.slot, row);
  return row;
}

void UngroupedTable::remove(Row row) {
  std::size_t hole = place_of(rows_[row].slot);
  for (std::size_t place = after(hole); index_[place] != 0; place = after(place)) {
    const std::size_t mask = index_.size() - 1;
    const std::size_t home = home_of(rows_[row_in(index_[place])].slot);
    if (((place - home) & mask) >= ((place - hole) & mask))
      index_[std::exchange(hole, place)] = index_[place];
  }
  index_[hole] = 0;
  rows_[row] = {};
  vacant_.push_back(row);
  std::ranges::push_heap(vacant_, std::greater{});
}

void UngroupedTable::trim() {
  if (end() <= few || has(end() - 1) || 2 * size() > end()) return;
  while (end() > 0 && !has(end() - 1)) rows_.pop_back();
  turns_.resize(end());
  acknowledged_.resize(std::size_t{end()} * parts_);
  vacant_.clear();
  for (Row row = 0; row < end(); ++row) {
    if (!has(row)) vacant_.push_back(row);
  }
  make_index(std::max(smallest_index, std::bit_ceil(2 * size())));
  rows_.shrink_to_fit();
  turns_.shrink_to_fit();
  acknowledged_.shrink_to_fit();
  vacant_.shrink_to_fit();
}

void UngroupedTable::list_due(FrameNumber frame, std::uint32_t frames, std::vector<Row>& due) const {
  due.clear();
  for (Row row = 0; const std::uint8_t turn : turns_) {
    if ((frames > max_wait || static_cast<std::uint8_t>(frame - turn) < frames) && has(row))
      due.push_back(row);
    ++row;
  }
}

}  // namespace shardless::gateway
