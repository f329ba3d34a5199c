#include "persistence/recording/recording_writer.hpp"

namespace shardless::persistence {
namespace {

// Waking the thread for every tick of a small world would cost more than the tick.
constexpr std::size_t bytes_worth_waking_for = std::size_t{256} << 10U;
constexpr std::chrono::milliseconds longest_wait_for_more{20};

}  // namespace

RecordingWriter::RecordingWriter(Clock& clock, RowPrinter& printer, CsvFile& file)
    : printer_(&printer), file_(&file), changed_(clock), thread_(clock.start([this] { work(); })) {}

RecordingWriter::~RecordingWriter() {
  {
    const std::lock_guard lock{mutex_};
    is_stopping_ = true;
    changed_.notify_all();
  }
  thread_.reset();
}

bool RecordingWriter::is_urgent() const {
  return is_stopping_ || is_full_ || syncs_done_ != syncs_requested_ ||
         queued_bytes_ >= bytes_worth_waking_for;
}

void RecordingWriter::add(TickSample sample) {
  const std::size_t bytes = sample.size_in_bytes();
  std::unique_lock lock{mutex_};
  const auto has_room = [&] { return queued_bytes_ == 0 || queued_bytes_ + bytes <= max_queued_bytes; };
  if (!has_room()) {
    is_full_ = true;
    changed_.notify_all();
    changed_.wait(lock, [&] { return failure_ || has_room(); });
    is_full_ = false;
  }
  if (failure_) std::rethrow_exception(failure_);
  jobs_.push_back({std::move(sample), bytes});
  queued_bytes_ += bytes;
  if (jobs_.size() == 1 || is_urgent()) changed_.notify_all();
}

std::uint64_t RecordingWriter::request_sync() {
  const std::lock_guard lock{mutex_};
  if (!failure_) jobs_.emplace_back();
  changed_.notify_all();
  return ++syncs_requested_;
}

void RecordingWriter::wait_for_sync(std::uint64_t number) {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return failure_ || syncs_done_ >= number; });
  if (syncs_done_ < number) std::rethrow_exception(failure_);
}

void RecordingWriter::raise_failure() {
  const std::lock_guard lock{mutex_};
  if (failure_) std::rethrow_exception(failure_);
}

void RecordingWriter::run_jobs(std::unique_lock<std::mutex>& lock) {
  while (!jobs_.empty()) {
    std::optional<TickSample> sample = std::move(jobs_.front().sample);
    const bool is_sync = !sample;
    lock.unlock();
    is_sync ? file_->sync() : printer_->print(*sample, [&](std::string_view rows) { file_->append(rows); });
    sample.reset();
    lock.lock();
    syncs_done_ += is_sync ? 1 : 0;
    queued_bytes_ -= jobs_.front().bytes;
    jobs_.pop_front();
    if (is_sync || is_full_) changed_.notify_all();
  }
}

void RecordingWriter::work() {
  std::unique_lock lock{mutex_};
  try {
    while (!is_stopping_ || !jobs_.empty()) {
      changed_.wait(lock, [&] { return is_stopping_ || !jobs_.empty(); });
      changed_.wait_for(lock, longest_wait_for_more, [&] { return is_urgent(); });
      run_jobs(lock);
    }
    lock.unlock();
    file_->flush();
  } catch (...) {
    if (!lock) lock.lock();
    failure_ = std::current_exception();
    jobs_.clear();
    changed_.notify_all();
  }
}

}  // namespace shardless::persistence
