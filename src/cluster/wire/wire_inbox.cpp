#include "cluster/wire/wire_inbox.hpp"

namespace shardless::cluster {

void check_recipient(const Wire& wire, WorkerIndex to) {
  if (to < wire.workers() && to != wire.self()) return;
  throw UsageError("worker " + std::to_string(wire.self()) + " of " + std::to_string(wire.workers()) +
                   " cannot send to worker " + std::to_string(to));
}

void WireInbox::add(Lane lane, Wire::Message message) {
  std::unique_lock lock{mutex_};
  if (hung_up_) return;
  Queue& queue = queue_of(lane);
  queue.messages.push_back(std::move(message));
  // Else the reader would wake only to wait for the mutex.
  lock.unlock();
  queue.changed.notify_all();
}

std::optional<Wire::Message> WireInbox::poll(Lane lane) {
  const std::lock_guard lock{mutex_};
  return take(queue_of(lane));
}

Wire::Message WireInbox::receive(Lane lane) {
  std::unique_lock lock{mutex_};
  Queue& queue = queue_of(lane);
  queue.changed.wait(lock, [&] { return hung_up_ || !queue.messages.empty(); });
  return take(queue).value();
}

void WireInbox::hang_up() {
  const std::lock_guard lock{mutex_};
  hung_up_ = true;
  for (auto& [lane, queue] : queues_) {
    queue.messages.clear();
    queue.changed.notify_all();
  }
}

std::optional<Wire::Message> WireInbox::take(Queue& queue) const {
  if (hung_up_) throw Interrupted{};
  if (queue.messages.empty()) return std::nullopt;
  Wire::Message message = std::move(queue.messages.front());
  queue.messages.pop_front();
  return message;
}

}  // namespace shardless::cluster
