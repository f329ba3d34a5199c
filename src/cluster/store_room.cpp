#include "cluster/store_room.hpp"

#include "storage/retention.hpp"

#include <fmt/core.h>

namespace shardless::cluster {
namespace {

/// The servers of a cluster tell each other what an account uses every 1.5 s.
constexpr std::chrono::seconds longest_accounting{5};
constexpr std::chrono::milliseconds accounting_pause{250};

storage::Surplus surplus_of(storage::SharedWorld& shared, const KeepOptions& retention) {
  std::vector<storage::SnapshotId> damaged;
  return storage::find_surplus(storage::list_snapshots(*shared.storage(), &damaged), retention);
}

}  // namespace

void StoreRoom::write(detail::FunctionRef<void()> action) {
  std::optional<Instant> deadline;
  while (true) {
    try {
      return action();
    } catch (const net::StoreFull&) {
      if (!options_->retention || (deadline && clock_->now() > *deadline)) throw;
    }
    if (!deadline) {
      const storage::Surplus surplus = surplus_of(*shared_, *options_->retention);
      options_->log(
          fmt::format("JetStream's store is full; dropping the {} snapshots that --keep-snapshots and "
                      "--keep-hours do not keep",
                      surplus.snapshots.size()));
      needs_pruning_ = true;
      shared_->make_room(surplus.snapshots, surplus.journal_up_to);
      deadline = clock_->now() + longest_accounting;
    }
    clock_->sleep_for(accounting_pause);
  }
}

void StoreRoom::prune() {
  if (!options_->retention) return;
  write([&] {
    const storage::Surplus surplus = surplus_of(*shared_, *options_->retention);
    if (!surplus.snapshots.empty()) shared_->storage()->prune(surplus.snapshots, surplus.journal_up_to);
  });
  needs_pruning_ = false;
}

}  // namespace shardless::cluster
