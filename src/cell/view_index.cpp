#include "cell/view_index.hpp"

#include "cell/phases/rounding.hpp"

namespace shardless {

using Tier = NeighbourIndex::Tier;

namespace {

struct ColumnRange {
  /// Null if the rows lack the component.
  const Column* column;
  std::uint32_t first;
  std::uint32_t last;
  bool needs_copy;
  const detail::Rounding* rounding;
};

/// The values themselves, or else a copy that it adds to `copies`.
const void* values_to_index(const ColumnRange& range, const Domain& domain, std::vector<Column>& copies) {
  const void* values = range.column != nullptr ? range.column->at(range.first) : nullptr;
  if (values == nullptr || (range.rounding == nullptr && !range.needs_copy)) return values;
  Column& copy = copies.emplace_back(range.column->type());
  copy.append_copies(values, range.last - range.first);
  if (range.rounding != nullptr) round_values(*range.rounding, domain, copy);
  return copy.at(0);
}

}  // namespace

ViewIndex::ViewIndex(const ViewPlan& view) : view_(&view), index_(view.scale, view.layouts) {}

void ViewIndex::each_span(bool settled_too, const auto& visit) {
  for (TablePlaces& places : tables_) {
    if (places.all_settled && !settled_too) continue;
    places.all_settled = true;
    for (std::uint32_t index = 0; index < places.chunks.size(); ++index) {
      Place& place = places.chunks[index];
      const Chunk chunk = places.table->chunk(index);
      if (place >= quiet || settled_too)
        visit(place, places.table->rows(), chunk.first, chunk.last, places.reach, false);
      places.all_settled = places.all_settled && place < quiet;
    }
  }
  for (auto& [batch, reach, place] : batches_) {
    if (place >= quiet || settled_too) visit(place, batch->rows, 0U, batch->rows.size(), reach, true);
  }
}

void ViewIndex::unsettle(Place& place) {
  if (place < quiet) {
    index_.remove_settled(place);
    settled_rows_ -= settled_sizes_[place];
    if (settled_rows_ == 0) index_.rebuild(Tier::settled, {});
  }
  place = fresh;
}

void ViewIndex::make_room_for_boxes(const Rows& rows, float reach) {
  const bool usual =
      !rows.components().has(reach_component) && reach == static_cast<float>(view_->scale.reach());
  if (usual || index_.layout().boxed) return;
  each_span(true, [&](Place& place, const auto&...) { unsettle(place); });
  index_.add_box_columns();
}

bool ViewIndex::note_table_changes(const CellData& cell, Stamp since) {
  const ComponentSet watched = view_->filter.reads | ComponentSet{position_component, reach_component};
  for (; tables_seen_ < cell.tables.size(); ++tables_seen_) {
    const Table& table = *cell.store.tables()[tables_seen_];
    if (!view_->filter.matches(table.components())) continue;
    make_room_for_boxes(table.rows(), cell.tables[tables_seen_].role.reach);
    tables_.push_back({&table, cell.tables[tables_seen_].role.reach});
  }
  bool changed = false;
  for (TablePlaces& places : tables_) {
    if (!places.table->changed(watched, since)) continue;
    changed = true;
    places.all_settled = false;
    for (std::size_t gone = places.table->chunk_count(); gone < places.chunks.size(); ++gone)
      unsettle(places.chunks[gone]);
    places.chunks.resize(places.table->chunk_count(), fresh);
    places.table->each_changed_chunk(watched, since,
                                     [&](Chunk chunk) { unsettle(places.chunks[chunk.index]); });
  }
  return changed;
}

bool ViewIndex::note_ghost_changes(const CellData& cell) {
  for (BatchPlace& held : batches_) {
    if (held.batch->gone) unsettle(held.place);
  }
  bool changed = std::erase_if(batches_, [](const BatchPlace& held) { return held.batch->gone; }) != 0;
  for (const auto& batch : cell.ghosts.added()) {
    if (batch->gone || !view_->filter.matches(batch->components)) continue;
    const float reach = cell.plan().reach_of(batch->components);
    make_room_for_boxes(batch->rows, reach);
    batches_.push_back({batch, reach});
    changed = true;
  }
  return changed;
}

/// Rebuilding the settled tier pays once indexing quiet rows again and again has cost as much as it will.
bool ViewIndex::worth_settling() {
  constexpr std::size_t worth_a_tier = 256;
  std::size_t quiet_rows = 0;
  each_span(false, [&](Place place, const Rows&, std::uint32_t first, std::uint32_t last, float, bool) {
    if (place == quiet) quiet_rows += last - first;
  });
  wasted_rows_ += quiet_rows;
  return quiet_rows >= worth_a_tier && wasted_rows_ >= settled_rows_ + quiet_rows;
}

std::size_t ViewIndex::rebuild(Tier tier, const Plan& plan) {
  const bool settling = tier == Tier::settled;
  std::vector<Column>& copies = copies_.at(settling ? 1 : 0);
  copies.clear();
  std::vector<EntitySpan> spans;
  std::size_t row_count = 0;
  each_span(settling, [&](Place& place, const Rows& rows, std::uint32_t first, std::uint32_t last,
                          float reach, bool is_ghost) {
    if (settling && place == fresh) return;
    place = settling ? static_cast<Place>(spans.size()) : quiet;
    const bool rounds = view_->is_rounded && !(is_ghost && plan.prediction.ghosts_come_rounded);
    const auto values_of = [&](TypeIndex component, bool must_last) {
      // Systems go on to write the cell's own rows, but never a ghost's.
      return values_to_index({rows.find(component), first, last, must_last && !is_ghost,
                              rounds ? plan.prediction.find_rounding(component) : nullptr},
                             plan.domain, copies);
    };
    const auto* positions = static_cast<const Position*>(values_of(position_component, false));
    const Column* boxes = rows.find(reach_component);
    EntitySpan& span =
        spans.emplace_back(EntitySpan{.points = {positions, &rows.ids()[first], last - first},
                                      .values = {},
                                      .boxes = boxes != nullptr ? &boxes->as<Reach>()[first] : nullptr,
                                      .reach = reach,
                                      .tag = place});
    for (std::size_t value = 0; value < view_->values.size(); ++value)
      span.values.push_back(values_of(view_->values[value], view_->layouts[value].by_address));
    row_count += last - first;
  });
  index_.rebuild(tier, spans);
  if (settling) {
    settled_sizes_.clear();
    for (const EntitySpan& span : spans) settled_sizes_.push_back(span.points.count);
    settled_rows_ = row_count;
    wasted_rows_ = 0;
  }
  return row_count;
}

std::size_t ViewIndex::refresh(const CellData& cell, Stamp since) {
  const bool tables_changed = note_table_changes(cell, since);
  if (!note_ghost_changes(cell) && !tables_changed) return 0;
  const std::size_t settled = worth_settling() ? rebuild(Tier::settled, cell.plan()) : 0;
  return settled + rebuild(Tier::active, cell.plan());
}

}  // namespace shardless
