#include "base/system/clock.hpp"

#include <condition_variable>
#include <thread>

namespace shardless {
namespace {

class SystemSignal final : public Clock::Signal {
 public:
  void wait_until(std::unique_lock<std::mutex>& lock, Instant deadline) override {
    // NOLINTBEGIN(bugprone-spuriously-wake-up-functions): the caller loops
    if (deadline == Instant::max()) {
      variable_.wait(lock);
    } else {
      variable_.wait_until(lock, deadline);
    }
    // NOLINTEND(bugprone-spuriously-wake-up-functions)
  }
  void notify_all() override { variable_.notify_all(); }

 private:
  std::condition_variable variable_;
};

class SystemThread final : public Clock::Thread {
 public:
  explicit SystemThread(std::function<void()> body) : thread_(std::move(body)) {}

 private:
  std::jthread thread_;
};

class SystemClock final : public Clock {
 public:
  Instant now() const override { return std::chrono::steady_clock::now(); }
  std::unique_ptr<Signal> make_signal() override { return std::make_unique<SystemSignal>(); }
  std::unique_ptr<Thread> start(std::function<void()> body) override {
    return std::make_unique<SystemThread>(std::move(body));
  }
};

}  // namespace

void Clock::sleep_for(Duration duration) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  Condition{*this}.wait_for(lock, duration, [] { return false; });
}

Clock& system_clock() {
  static SystemClock clock;
  return clock;
}

}  // namespace shardless
