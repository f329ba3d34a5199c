#include "persistence/storage/pruner.hpp"

namespace shardless::persistence {

Pruner::Pruner(Storage& storage, Clock& clock, KeepOptions options, std::vector<SnapshotId> damaged)
    : storage_(&storage), options_(std::move(options)), damaged_(std::move(damaged)), thread_(clock) {}

void Pruner::request() {
  {
    const std::scoped_lock lock{mutex_};
    is_requested_ = true;
    if (std::exchange(is_working_, true)) return;
  }
  thread_.start([this] { work(); });
}

void Pruner::wait() {
  thread_.wait();
  raise_failure();
}

void Pruner::raise_failure() {
  const std::scoped_lock lock{mutex_};
  if (failure_) std::rethrow_exception(failure_);
}

void Pruner::work() {
  const auto take_request = [this] {
    const std::scoped_lock lock{mutex_};
    is_working_ = std::exchange(is_requested_, false);
    return is_working_;
  };
  try {
    while (take_request()) prune();
  } catch (...) {
    const std::scoped_lock lock{mutex_};
    failure_ = std::current_exception();
  }
}

void Pruner::prune() {
  if (!damaged_.empty()) storage_->prune(std::exchange(damaged_, {}), 0);
  // A manifest that is found damaged here goes in the next round, when a newer snapshot has taken its place.
  const ExpiredHistory expired = find_expired(list_snapshots(*storage_, &damaged_), options_);
  if (!expired.snapshots.empty()) storage_->prune(expired.snapshots, expired.journal_up_to);
}

}  // namespace shardless::persistence
