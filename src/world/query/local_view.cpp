#include "world/query/local_view.hpp"

#include "world/query/capture.hpp"
#include "world/world_state.hpp"

namespace shardless {

LocalView::LocalView(const World& world) : workers_(WorldAccess::state(world).workers()) {}

std::vector<LocalView::CellView> LocalView::cells() const {
  std::vector<CellView> views;
  for (const auto& worker : workers_) {
    const WorkerState& state = worker->state();
    for (const auto& cell : state.owned_cells) {
      CellView& view = views.emplace_back(CellView{{state.self, cell->serial}, &cell->data.store, {}});
      if (!cell->address.cell) continue;
      view.key = cell->key();
      view.territory = state.layout.partition().territory(view.key);
    }
  }
  return views;
}

std::vector<std::pair<CellKey, CellInfo>> LocalView::cell_infos() const {
  std::vector<std::pair<CellKey, CellInfo>> cells;
  for (const auto& worker : workers_) {
    for (const auto& cell : worker->state().spatial_cells())
      cells.emplace_back(cell->key(), cell->data.info());
  }
  return cells;
}

void LocalView::run_in_parallel(std::size_t count, FunctionRef<void(std::size_t)> body) const {
  workers_.front()->state().environment.executor.for_each(count, body);
}

void LocalView::each_buffer_in_flight(FunctionRef<void(const MessageBuffer&)> visit) const {
  for (const auto& worker : workers_) {
    for (const MessageBuffer& buffer : worker->state().messaging.in_flight.messages.buffers()) visit(buffer);
  }
}

std::vector<EntityId> LocalView::despawned() const {
  std::vector<EntityId> ids;
  for (const auto& worker : workers_) std::ranges::copy(worker->state().despawned, std::back_inserter(ids));
  return ids;
}

std::vector<std::pair<CellInfo, Bytes>> LocalView::bytes_for_gateways() const {
  std::vector<std::pair<CellInfo, Bytes>> all;
  for (const auto& worker : workers_)
    std::ranges::copy(worker->state().messaging.outbox.for_gateways, std::back_inserter(all));
  return all;
}

}  // namespace shardless
