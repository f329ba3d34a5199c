#pragma once

#include "ecs/job_thread.hpp"
#include "persistence/journal/journal_writer.hpp"
#include "persistence/storage/pruner.hpp"
#include "persistence/world_backend.hpp"

namespace shardless::persistence {

class Recorder;

/// Keeps a running world in a storage: journals each tick, and decides when to take a snapshot.
class Checkpointer {
 public:
  /// What a new world starts with, or what a recovery has found out.
  struct Start {
    std::string build;
    StoredSettings settings;
    CallKeys call_keys{};
    std::set<std::uint64_t> resumed_before{};
    /// Of this build's newest snapshot, if it has one that the journal follows on from.
    std::optional<std::uint64_t> snapshot_tick{};
    double recovery_seconds = 0;
    /// These go once the next snapshot is whole.
    std::vector<SnapshotId> damaged{};
    /// See `JournalWriter`.
    std::optional<std::uint64_t> pending_until{};
  };

  /// A snapshot becomes visible only once `recorder`, which may be null, has its tick on the disk.
  Checkpointer(Storage& storage, WorldBackend& backend, const World& world, KeepOptions options,
               const Start& start, Recorder* recorder);

  /// Starts timing the work that a recovery would have to do again.
  void begin_tick() { tick_began_at_ = clock_->now(); }
  /// These all throw a failure to write.
  void end_tick(TickRecord record);
  void snapshot();
  void flush();
  /// Runs `action`, which writes. Its failure is one at run time, whatever SQLite makes of it, and says how
  /// far the world is stored.
  void writing(FunctionRef<void()> action);

  bool is_saving() { return writer_.busy(); }
  JournalWriter& journal() { return journal_; }

 private:
  void snapshot_if_due(double seconds);
  void wait_for_snapshot();
  double layer_seconds() const;

  Storage* storage_;
  WorldBackend* backend_;
  const World* world_;
  Clock* clock_;
  KeepOptions options_;
  Start start_;
  Recorder* recorder_;
  JournalWriter journal_;

  std::optional<std::uint64_t> snapshot_tick_;
  Instant tick_began_at_;
  Instant snapshot_began_at_ = clock_->now();
  /// What replay would take from the last snapshot that was begun, and from the one before to that.
  double seconds_since_ = 0;
  double seconds_before_ = 0;
  double layer_seconds_seen_;
  std::exception_ptr failure_;
  Pruner pruner_{*storage_, *clock_, options_, start_.damaged};
  /// Last, so that it ends before what it works on goes.
  JobThread writer_{*clock_};
};

}  // namespace shardless::persistence
