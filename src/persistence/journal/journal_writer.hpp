#pragma once

#include "base/system/clock.hpp"
#include "persistence/storage/history.hpp"

namespace shardless::persistence {

/// Writes the journal on a thread of its own, a few ticks at a time. Once a write has failed, every call but
/// `durable_tick` throws that failure.
class JournalWriter {
 public:
  /// Each segment starts as a copy of `blank`. `pending_until` is the last tick that the storage has pending
  /// inputs for, if it has any.
  JournalWriter(Storage& storage, Clock& clock, Segment blank, std::uint64_t durable_tick,
                std::optional<std::uint64_t> pending_until = {});
  JournalWriter(const JournalWriter&) = delete;
  JournalWriter& operator=(const JournalWriter&) = delete;
  /// Writes what is left, if it can.
  ~JournalWriter();

  /// Waits while the disk is so far behind that a crash could lose more than a second.
  void add(std::uint64_t tick, TickRecord record, bool has_faults, std::optional<std::string> state_hash);
  /// Stores an input at once, and until its tick is durable. Their ticks must not fall.
  void add_pending(WorldInput input);
  /// How many of the latest of those are not stored yet.
  std::size_t unwritten_pending() const;
  void wait_for_pending();
  /// Has what was added written at once, since something waits for it.
  void hurry();
  /// Does not wait for a tick that was never added, as when a subscriber or the recording failed in it.
  void wait_for(std::uint64_t tick);
  std::uint64_t durable_tick() const;

 private:
  void work();
  void write(const std::optional<Segment>& segment, std::vector<WorldInput> pending);
  void wait(std::unique_lock<std::mutex>& lock, std::uint64_t tick);

  Storage* storage_;
  const Clock* clock_;
  Segment blank_;
  /// Only for the thread that writes.
  std::optional<std::uint64_t> pending_until_;
  mutable std::mutex mutex_;
  Condition changed_;
  std::optional<Segment> open_;
  std::vector<WorldInput> pending_;
  std::size_t unwritten_pending_ = 0;
  std::size_t open_bytes_ = 0;
  Instant opened_at_;
  /// When the segment that is being written was opened.
  std::optional<Instant> writing_since_;
  std::uint64_t added_ = 0;
  std::uint64_t durable_;
  bool hurried_ = false;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::unique_ptr<Clock::Thread> thread_;
};

}  // namespace shardless::persistence
