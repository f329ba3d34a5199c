#pragma once

#include "base/system/time.hpp"

#include <functional>
#include <memory>
#include <mutex>

namespace shardless {

/// Time, and every way of waiting. A simulated clock runs one thread at a time and switches only when that
/// waits, so code that is given a clock holds no mutex while it waits, but for the one that it hands over.
class Clock {
 public:
  /// A condition variable.
  class Signal {
   public:
    Signal() = default;
    Signal(const Signal&) = delete;
    Signal& operator=(const Signal&) = delete;
    virtual ~Signal() = default;

    /// May return early. `Instant::max()` is no deadline.
    virtual void wait_until(std::unique_lock<std::mutex>& lock, Instant deadline) = 0;
    virtual void notify_all() = 0;
  };

  /// Its destructor waits for the thread to end.
  class Thread {
   public:
    Thread() = default;
    Thread(const Thread&) = delete;
    Thread& operator=(const Thread&) = delete;
    virtual ~Thread() = default;
  };

  Clock() = default;
  Clock(const Clock&) = delete;
  Clock& operator=(const Clock&) = delete;
  virtual ~Clock() = default;

  virtual Instant now() const = 0;
  virtual std::unique_ptr<Signal> make_signal() = 0;
  /// `body` must not throw.
  virtual std::unique_ptr<Thread> start(std::function<void()> body) = 0;

  void sleep_for(Duration duration);
};

/// The machine's own, which has no state.
Clock& system_clock();

/// Waits for a predicate, by a clock's time.
class Condition {
 public:
  explicit Condition(Clock& clock) : clock_(&clock), signal_(clock.make_signal()) {}

  /// Returns whether `holds()` by then.
  bool wait_until(std::unique_lock<std::mutex>& lock, Instant deadline, const auto& holds) {
    while (!holds()) {
      if (clock_->now() >= deadline) return false;
      signal_->wait_until(lock, deadline);
    }
    return true;
  }
  bool wait_for(std::unique_lock<std::mutex>& lock, Duration duration, const auto& holds) {
    return wait_until(lock, clock_->now() + duration, holds);
  }
  void wait(std::unique_lock<std::mutex>& lock, const auto& holds) {
    wait_until(lock, Instant::max(), holds);
  }
  void notify_all() { signal_->notify_all(); }

 private:
  Clock* clock_;
  std::unique_ptr<Clock::Signal> signal_;
};

}  // namespace shardless
