#pragma once

#include "inspector/heartbeat.hpp"
#include "inspector/request.hpp"

#include <condition_variable>
#include <list>

namespace shardless::inspector {

/// The share of its busy time that a world or a gateway spends on requests.
inline constexpr double request_time_share = 0.025;

/// Where requests wait for the thread that runs a world or a gateway. However many come, that thread spends
/// on them only the time that it has granted, and what it would have slept.
class RequestQueue {
 public:
  static constexpr std::size_t max_waiting = 1024;

  /// While one lives, requests are taken.
  class OpenScope {
   public:
    /// Its thread counts as stuck once it has stayed away for `stuck_after`.
    OpenScope(RequestQueue& request_queue, Duration stuck_after);
    OpenScope(const OpenScope&) = delete;
    OpenScope& operator=(const OpenScope&) = delete;
    ~OpenScope();

   private:
    RequestQueue* queue_;
  };

  // From any thread.

  void submit(PendingRequest pending);
  void drop_all();
  bool is_open() const;
  /// Whether it is open, and its thread has polled it lately.
  bool is_responsive() const;

  // From the one that answers.

  void add_budget(Duration time);
  /// Calls `handle` for the requests that there is time for. POSTs and the status ignore the budget.
  void poll(detail::FunctionRef<void(PendingRequest&)> handle);
  /// Sleeps, but wakes as soon as a request is due.
  void wait_until(Instant deadline);
  double seconds_spent() const { return in_seconds(spent_); }
  /// A `RelayedQueue` uses this to publish the heartbeats.
  void on_heartbeat(std::function<void(const Heartbeat&)> listener) { listener_ = std::move(listener); }
  void send_heartbeat(const Heartbeat& heartbeat) const;

 private:
  std::list<PendingRequest>::iterator next_due();

  mutable std::mutex mutex_;
  std::condition_variable submitted_;
  std::list<PendingRequest> waiting_;
  bool is_open_ = false;
  Instant polled_at_;
  Duration stuck_after_{};
  std::function<void(const Heartbeat&)> listener_;
  Duration budget_{};
  Duration spent_{};
};

}  // namespace shardless::inspector
