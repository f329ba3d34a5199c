#include "world/exchange/ghost_sender.hpp"

#include "world/exchange/ghost_routing.hpp"

namespace shardless {
namespace {

/// `shared` is what the batch only points at.
GhostBatch empty_batch(CellData& cell, const Table& table, const ComponentSet& shared, std::size_t size) {
  ComponentSet copied = cell.tables[table.index()].role.ghosted;
  shared.each([&](TypeIndex component) { copied.remove(component); });
  std::optional<Rows> spare = cell.ghosts.take_spare(copied, size);
  GhostBatch batch{table.components(), spare ? std::move(*spare) : Rows{cell.plan().components, copied}};
  shared.each([&](TypeIndex component) { batch.shared.emplace_back().first = component; });
  return batch;
}

void append_ghosts(const Table& table, RowList rows, const DVec3& image, GhostBatch& batch) {
  batch.rows.append_copies(table.rows(), rows);
  for (auto& [component, addresses] : batch.shared) {
    const Column& column = table.rows().column(component);
    addresses.resize(addresses.size() + rows.size());
    std::ranges::transform(rows, addresses.end() - std::ssize(rows),
                           [&](std::uint32_t row) { return column.at(row); });
  }
  if (image == DVec3{0}) return;
  for (Position& position : batch.rows.column(position_component).as<Position>().last(rows.size()))
    position += image;
}

}  // namespace

GhostSender::GhostSender(CellData& cell, const Layout& layout, const CellKey& key, WorkerIndex worker)
    : cell_(&cell),
      layout_(&layout),
      key_(key),
      worker_(worker),
      interior_(territory_within_world(layout, cell.plan().domain, key)) {}

/// Returns whether any border row may have changed.
bool GhostSender::find_border_rows(const Table& table, Stamp since) {
  const TableRole& role = cell_->tables[table.index()].role;
  if (!table.changed(role.ghosted, since)) return false;
  TableBorder& border = tables_[table.index()];
  auto& chunks = border.chunks;
  std::vector<const void*> shared_columns;
  role.shared_with_ghosts.each(
      [&](TypeIndex component) { shared_columns.push_back(table.rows().column(component).at(0)); });
  bool changed = shared_columns != border.shared_columns;
  border.shared_columns = std::move(shared_columns);
  for (std::size_t gone = table.chunk_count(); gone < chunks.size(); ++gone)
    changed = changed || !chunks[gone].empty();
  chunks.resize(table.chunk_count());

  const GhostBoxes boxes{*cell_, table};
  table.each_changed_chunk(role.ghosted, since, [&](Chunk chunk) {
    std::vector<std::uint32_t>& rows = chunks[chunk.index];
    changed = changed || !rows.empty();
    rows.clear();
    boxes.find_leaving(interior_, chunk, rows);
    changed = changed || !rows.empty();
  });
  return changed;
}

void GhostSender::distribute(const Table& table, bool rows_changed, std::vector<OutgoingGhosts>& out) {
  TableBorder& border = tables_[table.index()];
  thread_local std::vector<std::uint32_t> border_rows;
  border_rows.clear();
  for (const auto& chunk : border.chunks) border_rows.insert(border_rows.end(), chunk.begin(), chunk.end());
  const auto is_among = [](const std::vector<Recipient>& recipients, std::uint64_t serial) {
    return std::ranges::find(recipients, serial, &Recipient::serial) != recipients.end();
  };

  std::vector<Recipient> recipients;
  const auto first_batch = std::ssize(out);
  GhostBoxes{*cell_, table}.route(
      *layout_, key_, border_rows, [&](const CellTree::Node& to, const DVec3& image, RowList rows) {
        if (!is_among(recipients, to.serial)) recipients.push_back({to.key, to.serial});
        if (!rows_changed && is_among(border.recipients, to.serial)) return;
        auto outgoing = std::ranges::find(out.begin() + first_batch, out.end(), to.key, &OutgoingGhosts::to);
        if (outgoing == out.end()) {
          const ComponentSet shared = layout_->owner(to.key) == worker_
                                          ? cell_->tables[table.index()].role.shared_with_ghosts
                                          : ComponentSet{};
          outgoing =
              out.insert(outgoing, {to.key, table.index(), empty_batch(*cell_, table, shared, rows.size())});
        }
        append_ghosts(table, rows, image, outgoing->batch);
      });
  for (const Recipient& former : border.recipients) {
    if (is_among(recipients, former.serial) || !layout_->has(former.key, former.serial)) continue;
    out.push_back({former.key, table.index(), {{}, Rows{cell_->plan().components, {}}}});
  }
  border.recipients = std::move(recipients);
}

void GhostSender::update(std::vector<OutgoingGhosts>& out) {
  const Stamp since = std::exchange(updated_, cell_->store.checkpoint());
  const bool layout_changed = std::exchange(layout_version_, layout_->version()) != layout_->version();
  tables_.resize(cell_->tables.size());
  for (const auto& table : cell_->store.tables()) {
    if (cell_->tables[table->index()].role.ghosted.empty()) continue;
    const bool rows_changed = find_border_rows(*table, since);
    if (rows_changed || layout_changed) distribute(*table, rows_changed, out);
  }
  cell_->ghosts.drop_spares();
}

}  // namespace shardless
