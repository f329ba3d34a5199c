#include "inspector/request_queue.hpp"

#include "base/system/activity.hpp"

#include <algorithm>

namespace shardless::inspector {

RequestQueue::OpenScope::OpenScope(RequestQueue& request_queue, Duration stuck_after)
    : queue_(&request_queue) {
  const std::scoped_lock lock{request_queue.mutex_};
  request_queue.is_open_ = true;
  request_queue.stuck_after_ = stuck_after;
  request_queue.polled_at_ = system_clock().now();
}

RequestQueue::OpenScope::~OpenScope() {
  std::unique_lock lock{queue_->mutex_};
  queue_->is_open_ = false;
  lock.unlock();
  queue_->drop_all();
}

// A reply may submit to another queue, so no request is dropped under the lock.

void RequestQueue::submit(PendingRequest pending) {
  std::list<PendingRequest> expired;
  const std::scoped_lock lock{mutex_};
  while (!waiting_.empty() && waiting_.front().has_expired())
    expired.splice(expired.end(), waiting_, waiting_.begin());
  if (!is_open_ || waiting_.size() == max_waiting) return;
  waiting_.push_back(std::move(pending));
  submitted_.notify_one();
}

void RequestQueue::drop_all() {
  std::list<PendingRequest> dropped;
  const std::scoped_lock lock{mutex_};
  dropped.swap(waiting_);
}

bool RequestQueue::is_open() const {
  const std::scoped_lock lock{mutex_};
  return is_open_;
}

bool RequestQueue::is_responsive() const {
  const std::scoped_lock lock{mutex_};
  return is_open_ && system_clock().now() - polled_at_ < stuck_after_;
}

void RequestQueue::send_heartbeat(const Heartbeat& heartbeat) const {
  if (listener_) listener_(heartbeat);
}

void RequestQueue::add_budget(Duration time) {
  // Time that was saved up would all come out of one tick.
  constexpr Duration most_saved = std::chrono::milliseconds{5};
  budget_ = std::min(budget_ + time, std::max(time, most_saved));
}

std::list<PendingRequest>::iterator RequestQueue::next_due() {
  return std::ranges::find_if(waiting_, [&](const PendingRequest& pending) {
    const ApiRequest& request = pending.request();
    return budget_ > Duration{} || request.kind == ApiRequest::Kind::post || request.path == "status";
  });
}

void RequestQueue::poll(detail::FunctionRef<void(PendingRequest&)> handle) {
  std::unique_lock lock{mutex_};
  polled_at_ = system_clock().now();
  for (std::size_t left = waiting_.size(); left > 0; --left) {
    const auto due = next_due();
    if (due == waiting_.end()) return;
    std::list<PendingRequest> taken;
    taken.splice(taken.end(), waiting_, due);
    lock.unlock();
    const TimedActivity activity{Activity::Kind::inspector};
    const Instant began = system_clock().now();
    if (!taken.front().has_expired()) handle(taken.front());
    taken.clear();
    const Duration took = system_clock().now() - began;
    budget_ -= took;
    spent_ += took;
    lock.lock();
  }
}

void RequestQueue::wait_until(Instant deadline) {
  const Instant began = system_clock().now();
  // A request that waits for time has it once the debt is slept off.
  if (budget_ <= Duration{}) deadline = std::min(deadline, began - budget_ + std::chrono::microseconds{1});
  std::unique_lock lock{mutex_};
  submitted_.wait_until(lock, deadline, [&] { return next_due() != waiting_.end(); });
  add_budget(system_clock().now() - began);
}

}  // namespace shardless::inspector
