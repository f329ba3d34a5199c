#include "world/exchange.hpp"

#include <set>

namespace shardless {

void send_handovers(WorkerState& worker) {
  std::set<CellKey> new_cells;
  for (const auto& site : worker.sites) {
    for (const auto& [to, rows] : site->departures) {
      if (site->address.cell && to.cell) worker.statistics.handovers += rows.size();
      if (to.cell && worker.layout.tree().find(*to.cell) == nullptr) new_cells.insert(*to.cell);
      if (to.worker == worker.self) continue;
      ByteWriter& out = worker.round.batch_for(to.worker, Section::handovers);
      encode(out, to.cell);
      rows.encode(out);
    }
  }
  for (const CellKey& key : new_cells) encode(worker.round.note(Section::new_cells), key);
}

void receive_handovers(WorkerState& worker) {
  std::vector<Handover> local;
  for (const auto& site : worker.sites) {
    for (Handover& handover : site->departures) {
      if (handover.to.worker == worker.self) local.push_back(std::move(handover));
    }
    site->departures.clear();
  }

  std::vector<CellKey> new_cells;
  worker.round.each_record(Section::new_cells,
                           [&](ByteReader& in, WorkerIndex) { new_cells.push_back(decode<CellKey>(in)); });
  worker.layout.create(new_cells);
  worker.adopt_layout();

  for (auto& [to, rows] : local) worker.site_at(to.cell).arrivals.push_back(std::move(rows));
  worker.round.each_record(Section::handovers, [&](ByteReader& in, WorkerIndex) {
    Site& site = worker.site_at(decode<std::optional<CellKey>>(in));
    site.arrivals.push_back(Rows::decode(worker.environment.plan.components, in));
  });
}

void send_ghosts(WorkerState& worker) {
  for (const auto& site : worker.sites) {
    for (auto& [to, table, parcel] : site->outgoing_ghosts) {
      worker.statistics.ghosts_sent += parcel.rows.size();
      const WorkerIndex owner = worker.layout.owner(to);
      if (owner == worker.self) {
        worker.site_at(to).data.ghosts.replace({site->serial, table}, std::move(parcel));
        continue;
      }
      ByteWriter& out = worker.round.batch_for(owner, Section::ghosts);
      encode(out, to);
      out.count(site->serial);
      out.count(table);
      encode_components(out, parcel.components);
      parcel.rows.encode(out);
    }
    site->outgoing_ghosts.clear();
  }
}

void receive_ghosts(WorkerState& worker) {
  const Plan& plan = worker.environment.plan;
  worker.round.each_record(Section::ghosts, [&](ByteReader& in, WorkerIndex) {
    Site& site = worker.site_at(decode<CellKey>(in));
    const Ghosts::Source source{in.count(), static_cast<std::uint32_t>(in.count())};
    GhostParcel parcel{decode_components(plan.components, in), Rows::decode(plan.components, in)};
    site.data.ghosts.replace(source, std::move(parcel));
  });
}

}  // namespace shardless
