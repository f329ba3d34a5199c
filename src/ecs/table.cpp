#include "ecs/table.hpp"

#include <absl/container/inlined_vector.h>

namespace shardless {

Table::Table(const Schema& schema, const ComponentSet& components, std::uint32_t index, std::uint64_t serial,
             const Stamp& now)
    : rows_(schema, components),
      index_(index),
      serial_(serial),
      now_(&now),
      column_stamps_(components.size()) {}

void Table::mark(Stamps& stamps, std::uint32_t first, std::uint32_t last) const {
  stamps.latest = *now_;
  const std::uint32_t end = std::min(chunk_count(), (last + chunk_rows - 1) / chunk_rows);
  for (std::uint32_t index = first / chunk_rows; index < end; ++index) stamps.chunks[index] = *now_;
}

void Table::mark_rows(std::uint32_t first, std::uint32_t last) {
  if (row_stamps_.chunks.size() != chunk_count()) {
    row_stamps_.chunks.resize(chunk_count());
    for (Stamps& stamps : column_stamps_) stamps.chunks.resize(chunk_count());
  }
  mark(row_stamps_, first, last);
}

Column& Table::write(TypeIndex component, std::uint32_t first, std::uint32_t last) {
  mark(column_stamps_[rows_.slot_of(component)], first, last);
  return rows_.column(component);
}

bool Table::changed(const ComponentSet& watched, Stamp since) const {
  bool any = row_stamps_.latest > since;
  for (std::size_t slot = 0; slot < column_stamps_.size() && !any; ++slot) {
    any = watched.has(rows_.slots()[slot]) && column_stamps_[slot].latest > since;
  }
  return any;
}

void Table::each_changed_chunk(const ComponentSet& watched, Stamp since,
                               FunctionRef<void(Chunk)> visit) const {
  absl::InlinedVector<const Stamps*, 8> recent;
  if (row_stamps_.latest > since) recent.push_back(&row_stamps_);
  for (std::size_t slot = 0; slot < column_stamps_.size(); ++slot) {
    if (watched.has(rows_.slots()[slot]) && column_stamps_[slot].latest > since) {
      recent.push_back(&column_stamps_[slot]);
    }
  }
  if (recent.empty()) return;
  for (std::uint32_t index = 0; index < chunk_count(); ++index) {
    if (std::ranges::any_of(recent, [&](const Stamps* stamps) { return stamps->chunks[index] > since; })) {
      visit(chunk(index));
    }
  }
}

}  // namespace shardless
