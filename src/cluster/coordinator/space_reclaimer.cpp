#include "cluster/coordinator/space_reclaimer.hpp"

#include "persistence/storage/retention.hpp"

#include <fmt/format.h>

namespace shardless::cluster {
namespace {

/// The servers of a cluster tell each other what an account uses every 1.5 s.
constexpr std::chrono::seconds longest_accounting{5};
constexpr std::chrono::milliseconds accounting_pause{250};

persistence::ExpiredHistory expired_history_of(persistence::JetStreamWorld& jetstream,
                                               const KeepOptions& retention) {
  std::vector<persistence::SnapshotId> damaged;
  return persistence::find_expired(persistence::list_snapshots(*jetstream.storage(), &damaged), retention);
}

}  // namespace

void SpaceReclaimer::write(detail::FunctionRef<void()> action) {
  std::optional<Instant> deadline;
  while (true) {
    try {
      return action();
    } catch (const nats::StoreFull&) {
      if (!options_->retention || (deadline && clock_->now() > *deadline)) throw;
    }
    if (!deadline) {
      const persistence::ExpiredHistory expired = expired_history_of(*jetstream_, *options_->retention);
      options_->log(
          fmt::format("JetStream's store is full; dropping the {} snapshots that --keep-snapshots and "
                      "--keep-hours do not keep",
                      expired.snapshots.size()));
      needs_pruning_ = true;
      jetstream_->reclaim_space(expired.snapshots, expired.journal_up_to);
      deadline = clock_->now() + longest_accounting;
    }
    clock_->sleep_for(accounting_pause);
  }
}

void SpaceReclaimer::prune() {
  if (!options_->retention) return;
  write([&] {
    const persistence::ExpiredHistory expired = expired_history_of(*jetstream_, *options_->retention);
    if (!expired.snapshots.empty()) jetstream_->storage()->prune(expired.snapshots, expired.journal_up_to);
  });
  needs_pruning_ = false;
}

}  // namespace shardless::cluster
