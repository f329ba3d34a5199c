#include "inspector/request_queue.hpp"

#include "base/system/activity.hpp"

#include <algorithm>

namespace shardless::inspector {

RequestQueue::OpenScope::OpenScope(RequestQueue& request_queue, Duration stuck_after)
    : request_queue_(&request_queue) {
  const std::scoped_lock lock{request_queue.mutex_};
  request_queue.is_open_ = true;
  request_queue.stuck_after_ = stuck_after;
  request_queue.attended_at_ = system_clock().now();
}

RequestQueue::OpenScope::~OpenScope() {
  std::unique_lock lock{request_queue_->mutex_};
  request_queue_->is_open_ = false;
  lock.unlock();
  request_queue_->drop_all();
}

// A reply may ask another request queue, so no request is dropped under the lock.

void RequestQueue::ask(PendingRequest request) {
  std::list<PendingRequest> expired;
  const std::scoped_lock lock{mutex_};
  while (!waiting_.empty() && waiting_.front().has_expired())
    expired.splice(expired.end(), waiting_, waiting_.begin());
  if (!is_open_ || waiting_.size() == max_waiting) return;
  waiting_.push_back(std::move(request));
  asked_.notify_one();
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

bool RequestQueue::is_attended() const {
  const std::scoped_lock lock{mutex_};
  return is_open_ && system_clock().now() - attended_at_ < stuck_after_;
}

void RequestQueue::beat(const Heartbeat& heartbeat) const {
  if (listener_) listener_(heartbeat);
}

void RequestQueue::grant(Duration time) {
  // Time that was saved up would all come out of one tick.
  constexpr Duration most_saved = std::chrono::milliseconds{5};
  credit_ = std::min(credit_ + time, std::max(time, most_saved));
}

std::list<PendingRequest>::iterator RequestQueue::next_due() {
  return std::ranges::find_if(waiting_, [&](const PendingRequest& request) {
    const ApiRequest& question = request.question();
    return credit_ > Duration{} || question.kind == ApiRequest::Kind::post || question.path == "status";
  });
}

void RequestQueue::attend(detail::FunctionRef<void(PendingRequest&)> answer) {
  std::unique_lock lock{mutex_};
  attended_at_ = system_clock().now();
  for (std::size_t left = waiting_.size(); left > 0; --left) {
    const auto due = next_due();
    if (due == waiting_.end()) return;
    std::list<PendingRequest> taken;
    taken.splice(taken.end(), waiting_, due);
    lock.unlock();
    const TimedActivity activity{Activity::Kind::inspector};
    const Instant began = system_clock().now();
    if (!taken.front().has_expired()) answer(taken.front());
    taken.clear();
    const Duration took = system_clock().now() - began;
    credit_ -= took;
    spent_ += took;
    lock.lock();
  }
}

void RequestQueue::rest_until(Instant deadline) {
  const Instant began = system_clock().now();
  // A request that waits for time has it once the debt is slept off.
  if (credit_ <= Duration{}) deadline = std::min(deadline, began - credit_ + std::chrono::microseconds{1});
  std::unique_lock lock{mutex_};
  asked_.wait_until(lock, deadline, [&] { return next_due() != waiting_.end(); });
  grant(system_clock().now() - began);
}

}  // namespace shardless::inspector
