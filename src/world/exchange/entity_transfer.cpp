#include "world/exchange/entity_transfer.hpp"

#include <set>

namespace shardless {

void send_handovers(WorkerState& worker) {
  std::set<CellKey> new_cells;
  for (const auto& cell : worker.owned_cells) {
    for (const auto& [to, rows] : cell->departures) {
      if (cell->address.cell && to.cell) worker.statistics.handovers += rows.size();
      if (to.cell && worker.layout.tree().find(*to.cell) == nullptr) new_cells.insert(*to.cell);
      if (to.worker == worker.self) continue;
      ByteWriter& out = worker.round.batch_for(to.worker, RecordKind::handovers);
      encode(out, to.cell);
      rows.encode(out);
    }
  }
  for (const CellKey& key : new_cells) encode(worker.round.note(RecordKind::new_cells), key);
}

void receive_handovers(WorkerState& worker) {
  std::vector<Handover> local;
  for (const auto& cell : worker.owned_cells) {
    for (Handover& handover : cell->departures) {
      if (handover.to.worker == worker.self) local.push_back(std::move(handover));
    }
    cell->departures.clear();
  }

  std::vector<CellKey> new_cells;
  worker.round.each_record(RecordKind::new_cells,
                           [&](ByteReader& in, WorkerIndex) { new_cells.push_back(decode<CellKey>(in)); });
  worker.layout.create(new_cells);
  worker.adopt_layout();

  for (auto& [to, rows] : local) worker.cell_at(to.cell).arrivals.push_back(std::move(rows));
  worker.round.each_record(RecordKind::handovers, [&](ByteReader& in, WorkerIndex) {
    OwnedCell& cell = worker.cell_at(decode<std::optional<CellKey>>(in));
    cell.arrivals.push_back(Rows::decode(worker.environment.plan.components, in));
  });
}

void send_ghosts(WorkerState& worker) {
  for (const auto& cell : worker.owned_cells) {
    for (auto& [to, table, batch] : cell->outgoing_ghosts) {
      worker.statistics.ghosts_sent += batch.rows.size();
      const WorkerIndex owner = worker.layout.owner(to);
      if (owner == worker.self) {
        worker.cell_at(to).data.ghosts.replace({cell->serial, table}, std::move(batch));
        continue;
      }
      ByteWriter& out = worker.round.batch_for(owner, RecordKind::ghosts);
      encode(out, to);
      out.count(cell->serial);
      out.count(table);
      encode_components(out, batch.components);
      batch.rows.encode(out);
    }
    cell->outgoing_ghosts.clear();
  }
}

void receive_ghosts(WorkerState& worker) {
  const Plan& plan = worker.environment.plan;
  worker.round.each_record(RecordKind::ghosts, [&](ByteReader& in, WorkerIndex) {
    OwnedCell& cell = worker.cell_at(decode<CellKey>(in));
    const Ghosts::Source source{in.count(), static_cast<std::uint32_t>(in.count())};
    GhostBatch batch{decode_components(plan.components, in), Rows::decode(plan.components, in)};
    cell.data.ghosts.replace(source, std::move(batch));
  });
}

}  // namespace shardless
