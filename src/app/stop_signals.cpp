#include "app/stop_signals.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

namespace shardless::app {
namespace {

using namespace std::chrono_literals;

// `timeout` and some service managers signal both a process and its group, which is one request.
constexpr auto same_request = 200ms;
// Any thread may get the signal, so it does not wake the one that sleeps.
constexpr auto longest_sleep = 50ms;

constexpr Clock::time_point never = Clock::time_point::min();
std::atomic<Clock::time_point> first_signal{never};
static_assert(decltype(first_signal)::is_always_lock_free);

void on_signal(int number) {
  const Clock::time_point now = Clock::now();
  Clock::time_point first = never;
  if (first_signal.compare_exchange_strong(first, now) || now - first < same_request) return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

StopSignals::StopSignals() {
  first_signal = never;
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, &previous_interrupt_);
  sigaction(SIGTERM, &action, &previous_terminate_);
}

StopSignals::~StopSignals() {
  // After a request the process is on its way out, and an echo of the signal must not change its exit code.
  if (received()) return;
  sigaction(SIGINT, &previous_interrupt_, nullptr);
  sigaction(SIGTERM, &previous_terminate_, nullptr);
}

bool StopSignals::received() const { return first_signal.load() != never; }

void StopSignals::sleep_until(Clock::time_point time) const {
  while (!received() && Clock::now() < time) {
    std::this_thread::sleep_until(std::min(time, Clock::now() + longest_sleep));
  }
}

}  // namespace shardless::app
