#include "world/tick/frame_publisher.hpp"

#include <algorithm>

namespace shardless {
namespace {

void copy_changes(OwnedCell& cell, const ComponentSet& wanted, bool everything,
                  std::vector<ChangedRows>& changes) {
  const Stamp since = std::exchange(cell.published, cell.data.store.checkpoint());
  std::vector<std::uint32_t> changed;
  for (const auto& table : cell.data.store.tables()) {
    changed.clear();
    table->each_changed_chunk(wanted, everything ? 0 : since, [&](Chunk chunk) {
      for (std::uint32_t row = chunk.first; row < chunk.last; ++row) changed.push_back(row);
    });
    if (changed.empty()) continue;
    const auto rows = std::make_shared<Rows>(cell.data.plan().components, wanted & table->components());
    rows->append_copies(table->rows(), changed);
    std::vector<ChangedRows::Column> columns;
    for (const TypeIndex component : rows->slots()) {
      columns.push_back({&rows->column(component).type(), rows->column(component).at(0)});
    }
    changes.emplace_back(rows, rows->ids(), std::move(columns));
  }
}

void add_changes(Frame& frame, Workers workers, const ComponentSet& wanted, bool everything) {
  for (const auto& worker : workers) {
    const WorkerState& state = worker->state();
    std::vector<std::vector<ChangedRows>> by_cell(state.owned_cells.size());
    state.environment.executor.for_each(by_cell.size(), [&](std::size_t index) {
      copy_changes(*state.owned_cells[index], wanted, everything, by_cell[index]);
    });
    for (auto& changes : by_cell) std::ranges::move(changes, std::back_inserter(frame.changes));
    frame.despawned.insert(frame.despawned.end(), state.despawned.begin(), state.despawned.end());
  }
  std::ranges::sort(frame.despawned);
}

}  // namespace

std::vector<CellInfo> describe_cells(Workers workers) {
  std::vector<CellInfo> cells;
  for (const auto& worker : workers) {
    for (const auto& cell : worker->state().spatial_cells()) cells.push_back(cell->data.info());
  }
  return cells;
}

World::Subscription FramePublisher::subscribe(const Plan& plan, const FrameOptions& options,
                                              World::Subscriber subscriber) {
  Entry entry{options.cells,
              options.inputs,
              {},
              true,
              std::make_shared<const World::Subscriber>(std::move(subscriber))};
  for (const ValueType* type : options.changes) entry.changes.add(plan.components.index_of(*type));
  const World::Subscription subscription{++subscriptions_made_};
  subscribers_.emplace(subscription, std::move(entry));
  return subscription;
}

bool FramePublisher::wants_inputs() const {
  return std::ranges::any_of(subscribers_, [](const auto& subscriber) { return subscriber.second.inputs; });
}

void FramePublisher::publish(Frame outline, Workers workers,
                             FunctionRef<std::vector<CellInfo>()> describe_all_cells) {
  if (subscribers_.empty()) return;
  bool cells = false;
  bool everything = false;
  ComponentSet wanted;
  for (auto& [subscription, entry] : subscribers_) {
    cells = cells || entry.cells;
    wanted = wanted | entry.changes;
    everything = (std::exchange(entry.is_new, false) && !entry.changes.empty()) || everything;
  }

  if (!wants_inputs()) outline.inputs.clear();
  const auto frame = std::make_shared<Frame>(std::move(outline));
  if (cells) frame->cells = describe_all_cells();
  if (!wanted.empty()) add_changes(*frame, workers, wanted, everything);

  // A subscriber may subscribe and unsubscribe while it is called.
  for (const auto& [subscription, entry] : std::map{subscribers_}) {
    if (subscribers_.contains(subscription)) (*entry.call)(frame);
  }
}

}  // namespace shardless
