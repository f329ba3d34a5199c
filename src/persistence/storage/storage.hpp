#pragma once

#include <shardless/core/bytes.hpp>

#include <memory>
#include <optional>
#include <string>

namespace shardless::persistence {

/// Counts up with each snapshot that a world is given.
using SnapshotId = std::uint64_t;

struct StoredSnapshot {
  SnapshotId id;
  /// Sealed.
  Bytes manifest;
};

/// A stretch of the journal.
struct StoredSegment {
  std::uint64_t first_tick;
  std::uint64_t last_tick;
  Bytes sealed;
};

/// Where one world's sealed bytes are stored. Each call is atomic, and durable once it returns. Threads may
/// call it at the same time. Damage throws `InputError`, and any other failure `Error`.
class Storage {
 public:
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  /// For messages.
  virtual const std::string& name() const = 0;

  /// Only those that are complete, by id.
  virtual std::vector<StoredSnapshot> snapshots() = 0;
  virtual Bytes block(SnapshotId snapshot, std::uint64_t index) = 0;
  /// Those that end after the tick, in order.
  virtual std::vector<StoredSegment> journal_after(std::uint64_t tick) = 0;

  /// Drops the blocks of any snapshot that was never completed.
  virtual SnapshotId begin_snapshot() = 0;
  virtual void put_block(SnapshotId snapshot, std::uint64_t index, const Bytes& sealed) = 0;
  virtual void complete_snapshot(const StoredSnapshot& snapshot) = 0;
  virtual void append(const StoredSegment& segment) = 0;

  /// Records of inputs whose tick may not be in the journal, in the order added.
  virtual std::vector<Bytes> pending_inputs() = 0;
  virtual void add_pending_inputs(const Bytes& sealed) = 0;
  virtual void drop_pending_inputs() = 0;

  /// Drops these snapshots, and the segments that end at or before the tick.
  virtual void prune(std::span<const SnapshotId> snapshots, std::uint64_t journal_up_to) = 0;
  /// Drops these snapshots, and the segments that end after the tick. `last` stands in for one that straddles
  /// it.
  virtual void cut(std::span<const SnapshotId> snapshots, std::uint64_t after_tick,
                   const std::optional<StoredSegment>& last) = 0;

  /// Writes all of it to a new SQLite file, which appears only when it is whole.
  virtual void back_up(const std::string& path) = 0;
  /// Checks what the checksums do not cover.
  virtual void check_structure() = 0;
};

enum class OpenMode : std::uint8_t {
  /// Sees the file as it is at this moment, whatever another process goes on to write.
  read,
  /// Makes the file if there is none, and refuses one that another writer has open.
  write,
};

/// Throws `InputError`, and changes nothing, for a file that is not a world that this build can read.
std::unique_ptr<Storage> open_sqlite(const std::string& path, OpenMode access);

}  // namespace shardless::persistence
