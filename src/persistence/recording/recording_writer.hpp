#pragma once

#include "base/system/clock.hpp"
#include "persistence/recording/csv_file.hpp"
#include "persistence/recording/row_printer.hpp"

#include <deque>

namespace shardless::persistence {

/// Prints, compresses and writes samples on a thread of its own. After a failure it writes nothing more.
class RecordingWriter {
 public:
  /// What the samples that are not yet written may take. A single one may be larger.
  static constexpr std::size_t max_queued_bytes = std::size_t{32} << 20U;

  /// From now on, only its thread uses the printer and the file.
  RecordingWriter(Clock& clock, RowPrinter& printer, CsvFile& file);
  RecordingWriter(const RecordingWriter&) = delete;
  RecordingWriter& operator=(const RecordingWriter&) = delete;
  /// Writes what is left.
  ~RecordingWriter();

  /// Waits while the queue is full.
  void add(TickSample sample);
  /// Ends the frame after the samples so far, and has them synced. Returns the number to wait for.
  std::uint64_t request_sync();
  /// Any thread may call it. Throws if the sync will never be done.
  void wait_for_sync(std::uint64_t number);
  void raise_failure();

 private:
  struct Job {
    /// None for a sync.
    std::optional<TickSample> sample{};
    std::size_t bytes = 0;
  };

  bool is_urgent() const;
  void work();
  void run_jobs(std::unique_lock<std::mutex>& lock);

  RowPrinter* printer_;
  CsvFile* file_;
  std::mutex mutex_;
  Condition changed_;
  /// The first stays until it is done.
  std::deque<Job> jobs_;
  std::size_t queued_bytes_ = 0;
  std::uint64_t syncs_requested_ = 0;
  std::uint64_t syncs_done_ = 0;
  bool is_full_ = false;
  bool is_stopping_ = false;
  std::exception_ptr failure_;
  std::unique_ptr<Clock::Thread> thread_;
};

}  // namespace shardless::persistence
