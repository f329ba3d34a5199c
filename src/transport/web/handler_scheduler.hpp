#pragma once

#include "base/system/clock.hpp"
#include "transport/web/web_stream.hpp"

#include <absl/cleanup/cleanup.h>

#include <deque>

namespace shardless::transport {

/// Runs HTTP handlers in turn, in at most half of their thread's time. Anyone can ask for a large file on
/// many connections at once, and the players' WebSockets need the same thread.
class HandlerScheduler {
 public:
  explicit HandlerScheduler(const WebExecutor& executor) : timer_(executor) {}

  /// Runs it at once, or later if its owner is still there.
  void run(std::weak_ptr<void> owner, std::function<void()> work) {
    constexpr std::chrono::milliseconds credit{5};
    if (waiting_.empty() && free_at_ <= std::chrono::steady_clock::now() + credit) return run_timed(work);
    const bool is_first = waiting_.empty();
    std::erase_if(waiting_, [](const Job& job) { return job.owner.expired(); });
    waiting_.push_back({std::move(owner), std::move(work)});
    if (is_first) schedule_next();
  }

 private:
  struct Job {
    std::weak_ptr<void> owner;
    std::function<void()> work;
  };

  void run_timed(const std::function<void()>& work) {
    const Instant began = std::chrono::steady_clock::now();
    work();
    free_at_ = std::max(free_at_, began) + 2 * (std::chrono::steady_clock::now() - began);
  }

  void schedule_next() {
    timer_.expires_at(free_at_);
    timer_.async_wait([this](ErrorCode) {
      const Job job = std::move(waiting_.front());
      waiting_.pop_front();
      const absl::Cleanup go_on = [this] {
        if (!waiting_.empty()) schedule_next();
      };
      if (const auto owner = job.owner.lock()) run_timed(job.work);
    });
  }

  WebTimer timer_;
  std::deque<Job> waiting_;
  Instant free_at_;
};

}  // namespace shardless::transport
