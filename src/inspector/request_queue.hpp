#pragma once

#include "inspector/heartbeat.hpp"
#include "inspector/request.hpp"

#include <condition_variable>
#include <list>

namespace shardless::inspector {

/// The share of its busy time that a world or a gateway gives to answers.
inline constexpr double share_for_answers = 0.025;

/// Where requests wait for the thread that runs a world or a gateway. However many ask, that thread spends on
/// them only the time that it has granted, and what it would have slept.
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
    RequestQueue* request_queue_;
  };

  // From any thread.

  void ask(PendingRequest request);
  void drop_all();
  bool is_open() const;
  /// Whether it is open, and its thread has been here lately.
  bool is_attended() const;

  // From the one that answers.

  void grant(Duration time);
  /// Calls `answer` for the requests that there is time for. Orders and the status never wait for time.
  void attend(detail::FunctionRef<void(PendingRequest&)> answer);
  /// Sleeps, but not once there is something to attend to.
  void rest_until(Instant deadline);
  double seconds_spent() const { return in_seconds(spent_); }
  /// Whoever relays questions to this request queue passes its heartbeats on.
  void on_heartbeat(std::function<void(const Heartbeat&)> listener) { listener_ = std::move(listener); }
  void beat(const Heartbeat& heartbeat) const;

 private:
  std::list<PendingRequest>::iterator next_due();

  mutable std::mutex mutex_;
  std::condition_variable asked_;
  std::list<PendingRequest> waiting_;
  bool is_open_ = false;
  Instant attended_at_;
  Duration stuck_after_{};
  std::function<void(const Heartbeat&)> listener_;
  Duration credit_{};
  Duration spent_{};
};

}  // namespace shardless::inspector
