#pragma once

#include "ecs/job_thread.hpp"
#include "persistence/storage/retention.hpp"

namespace shardless::persistence {

/// Drops expired history, on a thread of its own, since that can take seconds.
class Pruner {
 public:
  /// The first round also drops the snapshots in `damaged`.
  Pruner(Storage& storage, Clock& clock, KeepOptions options, std::vector<SnapshotId> damaged);

  /// Call once a snapshot is whole. It does not wait for a round that is under way.
  void request();
  /// These two throw what a round has failed with.
  void wait();
  void raise_failure();

 private:
  void work();
  void prune();

  Storage* storage_;
  KeepOptions options_;
  std::vector<SnapshotId> damaged_;
  std::mutex mutex_;
  bool is_requested_ = false;
  bool is_working_ = false;
  std::exception_ptr failure_;
  /// Last, so that it ends before what it works on goes.
  JobThread thread_;
};

}  // namespace shardless::persistence
