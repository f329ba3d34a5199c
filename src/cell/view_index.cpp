#include "cell/view_index.hpp"

#include "base/system/prefetch.hpp"
#include "cell/phases/rounding.hpp"

#include <shardless/detail/cell/neighbour_reader.hpp>

#include <absl/container/inlined_vector.h>

namespace shardless {
namespace {

Chunk chunk_among(std::size_t rows, std::uint32_t index) {
  return {index, index * chunk_rows, std::min(static_cast<std::uint32_t>(rows), (index + 1) * chunk_rows)};
}

/// The addresses that ghosts have in place of values, marked as `detail::value_address` expects. Null if they
/// have none.
const void* shared_array(const GhostBatch* ghosts, TypeIndex component, std::uint32_t first) {
  if (ghosts == nullptr) return nullptr;
  for (const auto& [shared, addresses] : ghosts->shared) {
    if (shared == component) return reinterpret_cast<const std::byte*>(&addresses[first]) + 1;
  }
  return nullptr;
}

/// Where a cell's own entities can stand.
Box home_of(const Plan& plan, const CellPlace& place) {
  if (!place.bounds) return {empty_box.max, empty_box.min};
  const DVec3 leeway{plan.world.attachment_reach + plan.prediction.position_step};
  return {place.bounds->min - leeway, place.bounds->max + leeway};
}

}  // namespace

ViewIndex::ViewIndex(const ViewPlan& view, const Environment& environment, const CellPlace& place)
    : view_(&view),
      index_(std::make_unique<NeighbourIndex>(environment.plan.world.dimensions, view.reach,
                                              home_of(environment.plan, place), view.values.size(),
                                              environment.settings.kernels)) {
  constexpr std::size_t large = 32;
  for (std::size_t value = 0; value < view.values.size(); ++value) {
    const std::size_t size = environment.plan.components[view.values[value]].type->size;
    if (size >= large) large_values_.emplace_back(value + 1, size);
  }
}

void ViewIndex::prefetch_values(const detail::NeighbourColumns& found) const {
  const std::size_t arrays_in_chunk = view_->values.size() + 1;
  for (const auto& [array, size] : large_values_) {
    const void* const* const arrays = index_->chunks().arrays() + array;
    for (std::size_t index = 0; index < found.count; ++index) {
      const Entry entry = found.entry(index);
      const void* const values = arrays[detail::chunk_of(entry) * arrays_in_chunk];
      if (values == nullptr) continue;
      const auto* const value =
          static_cast<const std::byte*>(detail::value_address(values, detail::row_of(entry), size));
      prefetch_memory(value);
      prefetch_memory(value + size - 1);
    }
  }
}

void ViewIndex::resize(Indexed& indexed, std::size_t rows) {
  const std::size_t count = (rows + chunk_rows - 1) / chunk_rows;
  for (; indexed.chunks.size() > count; indexed.chunks.pop_back())
    index_->chunks().remove(indexed.chunks.back());
  while (indexed.chunks.size() < count) indexed.chunks.push_back(index_->chunks().add());
  if (view_->is_rounded) indexed.rounded.resize(count);
}

void ViewIndex::round(const Plan& plan, Indexed& indexed, Chunk chunk, ColumnOf column_of) const {
  auto& copies = indexed.rounded[chunk.index];
  copies.clear();
  (view_->filter.reads | ComponentSet{position_component}).each([&](TypeIndex component) {
    const detail::Rounding* rounding = plan.prediction.find_rounding(component);
    const Column* exact = column_of(component);
    if (rounding == nullptr || exact == nullptr) return;
    Column& copy = copies.emplace_back(component, Column{exact->type()}).second;
    copy.append_copies(exact->at(chunk.first), chunk.last - chunk.first);
    round_values(*rounding, plan.domain, copy);
  });
}

void ViewIndex::point_at(const Indexed& indexed, std::span<const EntityId> ids, float reach,
                         ColumnOf column_of, const GhostBatch* ghosts) {
  const Column* const positions = column_of(position_component);
  const Column* const spaces = column_of(in_space_component);
  const Column* const boxes = column_of(reach_component);
  absl::InlinedVector<const Column*, 8> columns;
  for (const TypeIndex component : view_->values) columns.push_back(column_of(component));
  absl::InlinedVector<const void*, 8> values(columns.size());
  for (std::uint32_t index = 0; index < indexed.chunks.size(); ++index) {
    const Chunk chunk = chunk_among(ids.size(), index);
    const auto array_of = [&](TypeIndex component, const Column* column) -> const void* {
      if (view_->is_rounded) {
        for (const auto& [rounded, copy] : indexed.rounded[index]) {
          if (rounded == component) return copy.at(0);
        }
      }
      return column != nullptr ? column->at(chunk.first) : shared_array(ghosts, component, chunk.first);
    };
    for (std::size_t value = 0; value < values.size(); ++value)
      values[value] = array_of(view_->values[value], columns[value]);
    index_->chunks().set(indexed.chunks[index],
                         {.positions = static_cast<const Position*>(array_of(position_component, positions)),
                          .ids = &ids[chunk.first],
                          .spaces = spaces != nullptr ? &spaces->as<InSpace>()[chunk.first] : nullptr,
                          .boxes = boxes != nullptr ? &boxes->as<Reach>()[chunk.first] : nullptr,
                          .reach = reach,
                          .count = chunk.last - chunk.first,
                          .are_ghosts = ghosts != nullptr},
                         {values.data(), values.size()});
  }
}

void ViewIndex::refresh_table(const CellData& cell, const Table& table, Stamp since) {
  const ComponentSet geometry{position_component, reach_component, in_space_component};
  // The index points at the other values, so a write to them changes nothing in it.
  const ComponentSet watched = view_->is_rounded ? geometry | view_->filter.reads : geometry;
  if (!table.changed(watched, since) || !view_->filter.matches(table.components())) return;
  if (tables_.size() <= table.index()) tables_.resize(table.index() + 1);
  Indexed& indexed = tables_[table.index()];
  resize(indexed, table.size());
  table.each_changed_chunk(geometry, since,
                           [&](Chunk chunk) { index_->chunks().mark_moved(indexed.chunks[chunk.index]); });
  const auto column_of = [&](TypeIndex component) { return cell.start_column(table, component); };
  if (view_->is_rounded)
    table.each_changed_chunk(watched, since,
                             [&](Chunk chunk) { round(cell.plan(), indexed, chunk, column_of); });
  point_at(indexed, table.rows().ids(), cell.tables[table.index()].role.reach, column_of, nullptr);
}

void ViewIndex::refresh_ghosts(const CellData& cell) {
  std::erase_if(ghosts_, [&](IndexedGhosts& indexed) {
    if (indexed.batch->gone) resize(indexed, 0);
    return indexed.batch->gone;
  });
  const Plan& plan = cell.plan();
  for (const auto& batch : cell.ghosts.added()) {
    if (batch->gone || !view_->filter.matches(batch->components)) continue;
    IndexedGhosts& indexed = ghosts_.emplace_back();
    indexed.batch = batch;
    const Rows& rows = batch->rows;
    resize(indexed, rows.size());
    const auto column_of = [&](TypeIndex component) { return rows.find(component); };
    for (std::uint32_t index = 0; index < indexed.rounded.size() && !plan.prediction.ghosts_come_rounded;
         ++index)
      round(plan, indexed, chunk_among(rows.size(), index), column_of);
    point_at(indexed, rows.ids(), plan.reach_of(batch->components), column_of, batch.get());
  }
}

void ViewIndex::refresh(const CellData& cell, Stamp since) {
  for (const auto& table : cell.store.tables()) refresh_table(cell, *table, since);
  refresh_ghosts(cell);
  index_->finish_changes();
}

}  // namespace shardless
