#include "inspect/desk.hpp"

#include "core/activity.hpp"

#include <algorithm>

namespace shardless::inspect {

Desk::Hours::Hours(Desk& desk, Duration stuck_after) : desk_(&desk) {
  const std::scoped_lock lock{desk.mutex_};
  desk.is_open_ = true;
  desk.stuck_after_ = stuck_after;
  desk.attended_at_ = system_clock().now();
}

Desk::Hours::~Hours() {
  std::unique_lock lock{desk_->mutex_};
  desk_->is_open_ = false;
  lock.unlock();
  desk_->drop_all();
}

// A reply may ask another desk, so no request is dropped under the lock.

void Desk::ask(Request request) {
  std::list<Request> expired;
  const std::scoped_lock lock{mutex_};
  while (!waiting_.empty() && waiting_.front().has_expired())
    expired.splice(expired.end(), waiting_, waiting_.begin());
  if (!is_open_ || waiting_.size() == max_waiting) return;
  waiting_.push_back(std::move(request));
  asked_.notify_one();
}

void Desk::drop_all() {
  std::list<Request> dropped;
  const std::scoped_lock lock{mutex_};
  dropped.swap(waiting_);
}

bool Desk::is_open() const {
  const std::scoped_lock lock{mutex_};
  return is_open_;
}

bool Desk::is_attended() const {
  const std::scoped_lock lock{mutex_};
  return is_open_ && system_clock().now() - attended_at_ < stuck_after_;
}

void Desk::beat(const Heartbeat& heartbeat) const {
  if (listener_) listener_(heartbeat);
}

void Desk::grant(Duration time) {
  // Time that was saved up would all come out of one tick.
  constexpr Duration most_saved = std::chrono::milliseconds{5};
  credit_ = std::min(credit_ + time, std::max(time, most_saved));
}

std::list<Request>::iterator Desk::next_due() {
  return std::ranges::find_if(waiting_, [&](const Request& request) {
    const Question& question = request.question();
    return credit_ > Duration{} || question.kind == Question::Kind::post || question.path == "status";
  });
}

void Desk::attend(detail::FunctionRef<void(Request&)> answer) {
  std::unique_lock lock{mutex_};
  attended_at_ = system_clock().now();
  for (std::size_t left = waiting_.size(); left > 0; --left) {
    const auto due = next_due();
    if (due == waiting_.end()) return;
    std::list<Request> taken;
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

void Desk::rest_until(Instant deadline) {
  const Instant began = system_clock().now();
  // A request that waits for time has it once the debt is slept off.
  if (credit_ <= Duration{}) deadline = std::min(deadline, began - credit_ + std::chrono::microseconds{1});
  std::unique_lock lock{mutex_};
  asked_.wait_until(lock, deadline, [&] { return next_due() != waiting_.end(); });
  grant(system_clock().now() - began);
}

}  // namespace shardless::inspect
