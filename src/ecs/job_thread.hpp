#pragma once

#include "base/system/clock.hpp"

namespace shardless {

/// A thread that does one job at a time, and keeps its working memory from one to the next.
class JobThread {
 public:
  explicit JobThread(Clock& clock);
  JobThread(const JobThread&) = delete;
  JobThread& operator=(const JobThread&) = delete;
  /// Waits for the job.
  ~JobThread();

  /// Waits for the last job first. `job` must not throw.
  void start(std::function<void()> job);
  /// Returns whether there was anything to wait for.
  bool wait();
  bool busy();

 private:
  void work();

  std::mutex mutex_;
  Condition changed_;
  std::function<void()> job_;
  bool stopping_ = false;
  std::unique_ptr<Clock::Thread> thread_;
};

}  // namespace shardless
