#include "world/messages/topic_directory.hpp"

#include "world/tick/worker_state.hpp"

#include <absl/container/flat_hash_set.h>

#include <set>

namespace shardless {
namespace {

std::pair<std::uint64_t, std::uint64_t> versions_of(const WorkerState& worker) {
  std::uint64_t subscribers = 0;
  for (const auto& cell : worker.owned_cells) subscribers += cell->data.subscribers.version();
  return {worker.layout.version(), subscribers};
}

void tell_home(WorkerState& worker, RecordKind kind, std::uint64_t key, WorkerIndex about) {
  ByteWriter& out = worker.round.batch_for(worker.layout.owner(EntityId{key}), kind);
  out.number(key);
  out.count(about);
}

}  // namespace

void TopicDirectory::send(WorkerState& worker) {
  if (worker.layout.workers() == 1) return;
  std::map<WorkerIndex, std::vector<TopicSubscriber>> moving;
  for (const auto& cell : worker.owned_cells) {
    cell->data.subscribers.refresh(cell->data.store);
    for (const auto& [to, rows] : cell->departures) list_subscribers(rows, 0, rows.size(), moving[to.worker]);
  }
  absl::flat_hash_set<std::uint64_t> keys;
  for (const auto& [to, subscribers] : moving) {
    for (const TopicSubscriber& subscriber : subscribers) {
      if (to == worker.self) {
        keys.insert(subscriber.key);
      } else {
        tell_home(worker, RecordKind::subscriptions_begun, subscriber.key, to);
      }
    }
  }
  if (keys.empty() && versions_of(worker) == listed_) return;

  for (const auto& cell : worker.owned_cells)
    cell->data.subscribers.each_key([&](std::uint64_t key) { keys.insert(key); });
  std::set<std::uint64_t> begun;
  for (const std::uint64_t key : keys) {
    if (!owned_cells_.contains(key)) begun.insert(key);
  }
  for (const std::uint64_t key : begun) tell_home(worker, RecordKind::subscriptions_begun, key, worker.self);
  std::set<std::uint64_t> ended;
  for (const auto& [key, owned_cells] : owned_cells_) {
    if (!keys.contains(key)) ended.insert(key);
  }
  for (const std::uint64_t key : ended) tell_home(worker, RecordKind::subscriptions_ended, key, worker.self);
}

void TopicDirectory::receive(WorkerState& worker) {
  checked_ = false;
  if (worker.layout.workers() == 1) return;
  // The next `send` takes this list for what the homes know.
  list_cells(worker);
  // Ends come first, since one worker may give up a key while another hands it a subscriber.
  for (const RecordKind kind : {RecordKind::subscriptions_ended, RecordKind::subscriptions_begun}) {
    worker.round.each_record(kind, [&](ByteReader& in, WorkerIndex) {
      const auto key = in.number<std::uint64_t>();
      const WorkerIndex about = worker.layout.checked_worker(in.count());
      auto& workers = workers_[key];
      workers.erase(std::ranges::remove(workers, about).begin(), workers.end());
      if (kind == RecordKind::subscriptions_begun) workers.push_back(about);
      if (workers.empty()) workers_.erase(key);
    });
  }
}

bool TopicDirectory::follow_changes(const WorkerState& worker) {
  bool is_known = std::ranges::equal(listed_cells_, worker.owned_cells, {}, {},
                                     [](const auto& cell) -> const OwnedCell* { return cell.get(); });
  for (const auto& cell : worker.owned_cells) {
    const auto keys = cell->data.subscribers.take_changed_keys();
    is_known = is_known && keys;
    if (!keys || !is_known) continue;
    for (const std::uint64_t key : *keys) {
      auto& cells = owned_cells_[key];
      cells.erase(std::ranges::remove(cells, cell.get()).begin(), cells.end());
      if (!cell->data.subscribers.of(key).empty()) cells.push_back(cell.get());
      if (cells.empty()) owned_cells_.erase(key);
    }
  }
  return is_known;
}

void TopicDirectory::list_cells(const WorkerState& worker) {
  if (std::exchange(checked_, true)) return;
  const auto versions = versions_of(worker);
  if (std::exchange(listed_, versions) == versions || follow_changes(worker)) return;
  owned_cells_.clear();
  listed_cells_.clear();
  for (const auto& cell : worker.owned_cells) {
    listed_cells_.push_back(cell.get());
    cell->data.subscribers.each_key([&](std::uint64_t key) { owned_cells_[key].push_back(cell.get()); });
  }
}

std::span<OwnedCell* const> TopicDirectory::owned_cells_of(const WorkerState& worker, std::uint64_t key) {
  list_cells(worker);
  const auto found = owned_cells_.find(key);
  return found != owned_cells_.end() ? std::span<OwnedCell* const>{found->second.data(), found->second.size()}
                                     : std::span<OwnedCell* const>{};
}

std::span<const WorkerIndex> TopicDirectory::workers_of(std::uint64_t key) const {
  const auto found = workers_.find(key);
  return found != workers_.end() ? std::span{found->second.data(), found->second.size()}
                                 : std::span<const WorkerIndex>{};
}

}  // namespace shardless
