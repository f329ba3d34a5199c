#include "server/stop_signals.hpp"

#include <atomic>

namespace shardless::server {
namespace {

using namespace std::chrono_literals;

// `timeout` and some service managers signal both a process and its group, which is one request.
constexpr auto same_request = 200ms;

constexpr SteadyClock::time_point never = SteadyClock::time_point::min();
std::atomic<SteadyClock::time_point> first_signal{never};
static_assert(decltype(first_signal)::is_always_lock_free);

std::atomic<bool> out_of_cpu_time{false};

#if defined(__PIE__) || !defined(__PIC__)
// Open MPI 5 links UCX, which takes over SIGHUP as it is loaded, even under nohup. The first of these runs
// before any shared library's constructor, and the second before the game's own. Only an executable can have
// the first.
struct sigaction inherited_hangup_action;
void save_hangup_action() { sigaction(SIGHUP, nullptr, &inherited_hangup_action); }
[[gnu::section(".preinit_array"), gnu::used]] void (*const save_at_start)() = save_hangup_action;
[[gnu::constructor(101)]] void restore_hangup_action() {
  sigaction(SIGHUP, &inherited_hangup_action, nullptr);
}
#endif

void on_signal(int number) {
  if (number == SIGXCPU) out_of_cpu_time = true;
  const SteadyClock::time_point now = SteadyClock::now();
  SteadyClock::time_point first = never;
  if (first_signal.compare_exchange_strong(first, now) || now - first < same_request) return;
  // These repeat without anyone insisting.
  if (number == SIGXCPU || number == SIGHUP) return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

StopSignals::StopSignals(bool under_mpirun) {
  first_signal = never;
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, &previous_[number]);
  if (under_mpirun) sigaction(SIGUSR1, &action, &previous_[SIGUSR1]);
  // Under nohup, or with a handler of the game's own, these are left alone.
  for (const int number : {SIGHUP, SIGXCPU}) {
    sigaction(number, nullptr, &previous_[number]);
    if (previous_[number].sa_handler == SIG_DFL) sigaction(number, &action, nullptr);
  }
}

StopSignals::~StopSignals() {
  // After a request the process is on its way out, and an echo of the signal must not change its exit code.
  if (received()) return;
  for (const auto& [number, action] : previous_) sigaction(number, &action, nullptr);
}

bool StopSignals::received() const { return first_signal.load() != never; }

bool StopSignals::ran_out_of_cpu_time() { return out_of_cpu_time; }

}  // namespace shardless::server
