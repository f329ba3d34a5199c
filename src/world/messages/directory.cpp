#include "world/messages/directory.hpp"

#include "world/tick/worker_state.hpp"

namespace shardless {
namespace {

void tell_home(WorkerState& worker, EntityId entity, std::optional<WorkerIndex> where) {
  ByteWriter& out = worker.round.batch_for(worker.layout.owner(entity), RecordKind::addresses);
  encode(out, entity);
  out.count(where ? *where + 1 : 0);
}

}  // namespace

void Directory::take_changes(OwnedCell& cell) {
  for (const auto& [entity, is_here] : std::exchange(cell.data.address_changes, {})) {
    if (is_here) {
      owned_cells_[entity.value] = &cell;
    } else {
      owned_cells_.erase(entity.value);
    }
  }
}

void Directory::send(WorkerState& worker) {
  for (const auto& cell : worker.owned_cells) {
    if (worker.layout.workers() > 1) {
      for (const auto& [entity, is_here] : cell->data.address_changes)
        tell_home(worker, entity, is_here ? std::optional{worker.self} : std::nullopt);
    }
    take_changes(*cell);
    for (const auto& [to, rows] : cell->departures) {
      if (to.worker == worker.self || !worker.environment.plan.tracks(rows.components())) continue;
      for (const EntityId entity : rows.ids()) {
        owned_cells_.erase(entity.value);
        tell_home(worker, entity, to.worker);
      }
    }
  }
}

void Directory::receive(WorkerState& worker) {
  for (const auto& cell : worker.owned_cells) take_changes(*cell);
  worker.round.each_record(RecordKind::addresses, [&](ByteReader& in, WorkerIndex) {
    const auto entity = decode<EntityId>(in);
    if (const std::uint64_t where = in.count(); where != 0) {
      workers_[entity.value] = worker.layout.checked_worker(where - 1);
    } else {
      workers_.erase(entity.value);
    }
  });
}

std::optional<WorkerIndex> Directory::worker_of(EntityId entity) const {
  const auto found = workers_.find(entity.value);
  return found != workers_.end() ? std::optional{found->second} : std::nullopt;
}

}  // namespace shardless
