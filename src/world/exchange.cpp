#include "world/exchange.hpp"

#include <set>

namespace shardless {
namespace {

void begin_round(WorkerState& worker) { worker.round = Round{worker.transport, worker.round.number() + 1}; }

void each_record(const WorkerState& worker, const auto& read) {
  for (const Transport::Batch& batch : worker.round.batches()) {
    for (ByteReader in{batch.bytes}; in.remaining() != 0;) read(in);
  }
}

}  // namespace

void send_handovers(WorkerState& worker) {
  begin_round(worker);
  std::set<CellKey> new_cells;
  for (const auto& site : worker.sites) {
    for (const auto& [to, rows] : site->departures) {
      if (site->address.cell && to.cell) worker.statistics.handovers += rows.size();
      if (to.cell && worker.layout.tree().find(*to.cell) == nullptr) new_cells.insert(*to.cell);
      if (to.worker == worker.self) continue;
      ByteWriter& out = worker.round.batch_for(to.worker);
      encode(out, to.cell);
      rows.encode(out);
    }
  }
  worker.round.send(encode(new_cells), worker.statistics);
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
  for (const Bytes& note : worker.round.notes()) {
    const auto keys = decode<std::vector<CellKey>>(note);
    new_cells.insert(new_cells.end(), keys.begin(), keys.end());
  }
  worker.layout.create(new_cells);
  worker.adopt_layout();

  for (auto& [to, rows] : local) worker.site_at(to.cell).arrivals.push_back(std::move(rows));
  each_record(worker, [&](ByteReader& in) {
    Site& site = worker.site_at(decode<std::optional<CellKey>>(in));
    site.arrivals.push_back(Rows::decode(worker.environment.plan.components, in));
  });
}

void send_ghosts(WorkerState& worker, const Proposal& proposal) {
  begin_round(worker);
  for (const auto& site : worker.sites) {
    for (auto& [to, table, parcel] : site->outgoing_ghosts) {
      worker.statistics.ghosts_sent += parcel.rows.size();
      const WorkerIndex owner = worker.layout.owner(to);
      if (owner == worker.self) {
        worker.site_at(to).data.ghosts.replace({site->serial, table}, std::move(parcel));
        continue;
      }
      ByteWriter& out = worker.round.batch_for(owner);
      encode(out, to);
      out.count(site->serial);
      out.count(table);
      encode_components(out, parcel.components);
      parcel.rows.encode(out);
    }
    site->outgoing_ghosts.clear();
  }
  worker.round.send(encode(proposal), worker.statistics);
}

void receive_ghosts(WorkerState& worker) {
  const Plan& plan = worker.environment.plan;
  each_record(worker, [&](ByteReader& in) {
    Site& site = worker.site_at(decode<CellKey>(in));
    const Ghosts::Source source{in.count(), static_cast<std::uint32_t>(in.count())};
    GhostParcel parcel{decode_components(plan.components, in), Rows::decode(plan.components, in)};
    site.data.ghosts.replace(source, std::move(parcel));
  });
  worker.proposals.clear();
  for (const Bytes& note : worker.round.notes()) worker.proposals.push_back(decode<Proposal>(note));
}

}  // namespace shardless
