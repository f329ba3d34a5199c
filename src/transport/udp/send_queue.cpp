#include "transport/udp/send_queue.hpp"

namespace shardless::transport {

SendQueue::~SendQueue() {
  {
    const std::lock_guard lock{mutex_};
    is_stopping_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void SendQueue::send(const Datagrams& batch) {
  const std::size_t first = is_backed_up_ ? 0 : send_some_(batch, 0);
  if (first == batch.size()) return;
  Waiting rest{{}, std::chrono::steady_clock::now() + longest_wait_};
  for (std::size_t index = first; index < batch.size(); ++index)
    rest.batch.add(batch.peer(index), batch.bytes(index));

  const std::lock_guard lock{mutex_};
  if (bytes_ + rest.batch.total_bytes() > max_bytes_) {
    dropped_ += rest.batch.size();
    return;
  }
  bytes_ += rest.batch.total_bytes();
  waiting_.push_back(std::move(rest));
  is_backed_up_ = true;
  if (!thread_.joinable()) thread_ = std::thread{[this] { drain(); }};
  changed_.notify_all();
}

void SendQueue::drain() {
  std::unique_lock lock{mutex_};
  while (true) {
    is_backed_up_ = !waiting_.empty();
    changed_.wait(lock, [&] { return !waiting_.empty() || is_stopping_; });
    if (waiting_.empty()) return;
    const Waiting& next = waiting_.front();
    lock.unlock();
    // Only a wait for the network makes a datagram stale, and not one for this thread's turn.
    std::size_t sent = send_some_(next.batch, 0);
    while (sent < next.batch.size() && std::chrono::steady_clock::now() < next.deadline) {
      await_room_();
      sent = send_some_(next.batch, sent);
    }
    dropped_ += next.batch.size() - sent;
    lock.lock();
    bytes_ -= next.batch.total_bytes();
    waiting_.pop_front();
  }
}

}  // namespace shardless::transport
