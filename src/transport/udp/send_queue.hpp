#pragma once

#include "transport/socket.hpp"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>

namespace shardless::transport {

/// Holds the datagrams for which a socket has no room, and sends them as the network takes them. A gateway
/// sends a whole tick at once, which is more than the system's usual buffer holds.
class SendQueue {
 public:
  /// Sends the datagrams from `first` on, and returns the index of the first that found no room.
  using SendSome = std::function<std::size_t(const Datagrams& batch, std::size_t first)>;
  /// Returns when the socket has room, or after a short time.
  using AwaitRoom = std::function<void()>;

  SendQueue(std::size_t max_bytes, Duration longest_wait, SendSome send_some, AwaitRoom await_room)
      : max_bytes_(max_bytes),
        longest_wait_(longest_wait),
        send_some_(std::move(send_some)),
        await_room_(std::move(await_room)) {}
  SendQueue(const SendQueue&) = delete;
  SendQueue& operator=(const SendQueue&) = delete;
  /// Waits for what is queued to be sent or dropped.
  ~SendQueue();

  /// Never waits for room. Threads may call it at the same time.
  void send(const Datagrams& batch);
  std::uint64_t dropped() const { return dropped_; }

 private:
  struct Waiting {
    Datagrams batch;
    Instant deadline;
  };

  void drain();

  std::size_t max_bytes_;
  Duration longest_wait_;
  SendSome send_some_;
  AwaitRoom await_room_;
  std::atomic<std::uint64_t> dropped_ = 0;
  /// While it is, new datagrams must not overtake the queue.
  std::atomic<bool> is_backed_up_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Waiting> waiting_;
  std::size_t bytes_ = 0;
  bool is_stopping_ = false;
  /// It starts when the socket first has no room.
  std::thread thread_;
};

}  // namespace shardless::transport
